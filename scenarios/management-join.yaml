# yaml-language-server: $schema=schema.json
name: management-join
about: A worker joins the management cluster directly, with no tenant.
tags: [slow]
from: management
workers: {join: management}
steps:
  - start: workers
  - expect: {reach: registered, within: 90s}
  - expect: {reach: ready, within: 30s}

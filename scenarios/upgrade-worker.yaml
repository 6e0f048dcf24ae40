# yaml-language-server: $schema=schema.json
name: upgrade-worker
about: An installed worker is upgraded, to the release that it has, and is Ready again in time.
tags: [lifecycle, slow]
from: management
workers: {join: management, boot: iso}
steps:
  - start: workers
  - expect: {reach: ready, within: 3m}
  - upgrade: {node: worker-1, within: 3m}

# yaml-language-server: $schema=schema.json
name: reset-worker
about: A worker wipes itself, gracefully and then at once, and each time joins as a new machine.
tags: [lifecycle, slow]
from: management
workers: {join: management}
steps:
  - start: workers
  - expect: {reach: ready, within: 2m}
  - reset: worker-1
  # It has lost its certificate, and has to ask for another.
  - expect: {between: [csr-created, registered], within: 1m}
  - expect: {reach: ready, within: 30s}
  - reset: {node: worker-1, graceful: false}
  - expect: {reach: ready, within: 2m}

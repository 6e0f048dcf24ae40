# yaml-language-server: $schema=schema.json
name: missing-bootstrap-token
about: The tenant has its join RBAC but no token Secret.
source: https://github.com/cozystack/cozystack/issues/3875
tags: [core]
controlPlanes: {count: 1, memory: 4GiB, disk: 10GiB}
workers: {count: 1, memory: 2GiB, disk: 10GiB}
steps:
  - inject: {fault: bootstrap-token-missing}
  - start: workers
  - expect: {stuck: authenticated, cause: bootstrap-token-missing, within: 90s}
  - heal: all
  - expect: {reach: registered, within: 90s}

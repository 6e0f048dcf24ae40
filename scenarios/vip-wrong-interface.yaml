# yaml-language-server: $schema=schema.json
name: vip-wrong-interface
about: The endpoint is a VIP on a link that does not exist, so only the control plane joins.
source: https://github.com/siderolabs/talos/issues/5488
# The same mistake: https://github.com/siderolabs/talos/issues/8662
tags: [incident, slow]
matrix:
  endpoint: [address, name]
from: nothing
controlPlanes: {vip: true, endpoint: $endpoint}
workers: {join: management}
steps:
  - inject: {fault: vip-wrong-interface}
  - start: controlPlanes
  # It reaches its own API server through localhost.
  - expect: {reach: registered, nodes: controlPlanes, within: 5m}
  - start: workers
  - expect: {stuck: api-reached, cause: vip-wrong-interface, within: 2m}
  - heal: all
  - expect: {reach: registered, within: 2m}

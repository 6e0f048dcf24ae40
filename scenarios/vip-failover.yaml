# yaml-language-server: $schema=schema.json
name: vip-failover
about: The holder of the VIP loses power, and another of three takes it over.
source: https://github.com/siderolabs/talos/issues/5488
tags: [incident, slow]
from: management
controlPlanes: {count: 3, vip: true, cpus: 1, memory: 3GiB}
workers: {join: management}
steps:
  - inject: {fault: vip-holder-off}
  - expect: {silent: management, within: 5s}
  # The holder's lease in etcd lasts a minute.
  - expect: {answers: management, within: 2m}
  - start: workers
  - expect: {reach: registered, within: 5m}

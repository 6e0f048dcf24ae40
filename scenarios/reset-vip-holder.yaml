# yaml-language-server: $schema=schema.json
name: reset-vip-holder
about: The control plane that holds the VIP resets gracefully, without waiting for that VIP.
source: https://github.com/siderolabs/talos/issues/5488
tags: [incident, lifecycle, slow]
from: management
controlPlanes: {count: 2, vip: true, cpus: 1, memory: 3GiB}
workers: {count: 0}
steps:
  - reset: control-plane-1
  - expect: {reach: ready, nodes: controlPlanes, within: 5m}
  # Whichever held the VIP at first, the other has had to hold it since.
  - reset: control-plane-2
  - expect: {answers: management, within: 2m}

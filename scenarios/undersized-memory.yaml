# yaml-language-server: $schema=schema.json
name: undersized-memory
about: With 1GiB and the reservation of Talos 1.3, the controller manager finds no room.
source: https://github.com/siderolabs/talos/issues/6875
tags: [incident, slow]
from: nothing
controlPlanes: {kubeletArgs: {system-reserved: memory=192Mi}}
steps:
  - inject: {fault: undersized-memory, size: 1GiB, nodes: controlPlanes}
  - start: controlPlanes
  - expect:
      stuck: csr-approved
      cause: undersized-memory
      shows: [is Pending, kube-controller-manager does not run]
      nodes: controlPlanes
      within: 5m
  - heal: all
  - expect: {reach: ready, nodes: controlPlanes, within: 5m}

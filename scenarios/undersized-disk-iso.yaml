# yaml-language-server: $schema=schema.json
name: undersized-disk-iso
about: Both nodes install on 3GiB. The worker is a member, its API is closed, and bootstrap is refused.
source: https://github.com/siderolabs/talos/issues/10184
tags: [incident, lifecycle, slow]
from: nothing
controlPlanes: {boot: iso, addons: [discovery]}
workers: {join: management, boot: iso}
steps:
  - inject: {fault: undersized-disk, size: 3GiB, nodes: [controlPlanes, workers]}
  - start: controlPlanes
  - start: workers
  - expect: {stuck: storage-ready, cause: undersized-disk, nodes: [controlPlanes, workers], within: 4m}
  - expect: {stuck: storage-ready, nodes: controlPlanes, shows: bootstrap is not available yet, within: 60s}
  - expect: {stuck: storage-ready, shows: [worker-1 as a member, "port 50000, is closed"], within: 60s}
  - heal: all
  - expect: {reach: storage-ready, nodes: [controlPlanes, workers], within: 3m}

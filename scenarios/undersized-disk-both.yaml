# yaml-language-server: $schema=schema.json
name: undersized-disk-both
about: With both disks small, bootstrap is refused and the worker's Talos API stays closed.
source: https://github.com/siderolabs/talos/issues/10184
tags: [incident, slow]
from: nothing
workers: {join: management}
steps:
  - when: {guest: talos}
    inject: {fault: undersized-disk, size: 3GiB, nodes: [controlPlanes, workers]}
  - when: {guest: debian}
    inject: {fault: undersized-disk, size: 4MiB, nodes: [controlPlanes, workers]}
  - start: controlPlanes
  - start: workers
  - expect: {stuck: storage-ready, cause: undersized-disk, nodes: [controlPlanes, workers], within: 90s}
  - when: {guest: talos}
    expect: {stuck: storage-ready, nodes: controlPlanes, shows: bootstrap is not available yet, within: 60s}
  - when: {guest: talos}
    expect: {stuck: storage-ready, shows: "port 50000, is closed", within: 60s}
  - heal: all
  - expect: {reach: ready, nodes: [controlPlanes, workers], within: 6m}

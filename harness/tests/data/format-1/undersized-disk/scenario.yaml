name: undersized-disk
about: "A worker's disk has no room for its data, so its container runtime never starts."
source: "https://github.com/siderolabs/talos/issues/10184"
tags: [core, incident]
from: tenant
controlPlanes: {count: 1, cpus: 2, memory: 4GiB, disk: 10GiB}
workers: {count: 1, cpus: 1, memory: 2GiB, disk: 10GiB, join: tenant, kubeletArgs: {}}
steps:
  - inject: {fault: undersized-disk, size: 3GiB, nodes: [worker-1]}
    when: {guest: talos}
  - inject: {fault: undersized-disk, size: 4MiB, nodes: [worker-1]}
    when: {guest: debian}
  - start: workers
  - expect: {stuck: storage-ready, cause: undersized-disk, nodes: [worker-1], within: 90s}
  - heal: all
  - expect: {reach: registered, nodes: [worker-1], within: 90s}

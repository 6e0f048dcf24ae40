# yaml-language-server: $schema=schema.json
name: undersized-disk
about: A worker's disk has no room for its data, so its container runtime never starts.
source: https://github.com/siderolabs/talos/issues/10184
tags: [core, incident]
steps:
  - when: {guest: talos}
    inject: {fault: undersized-disk, size: 3GiB}
  - when: {guest: debian}
    inject: {fault: undersized-disk, size: 4MiB}
  - start: workers
  - expect: {stuck: storage-ready, cause: undersized-disk, within: 90s}
  - heal: all
  - expect: {reach: registered, within: 90s}

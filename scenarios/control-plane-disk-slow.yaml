# yaml-language-server: $schema=schema.json
name: control-plane-disk-slow
about: The disk under etcd is so slow that a worker cannot renew its Lease.
tags: [field, slow]
steps:
  - start: workers
  - expect: {reach: ready, within: 2m}
  - inject: {fault: disk-iops-capped, iops: 1, nodes: controlPlanes}
  - expect: {stuck: ready, cause: control-plane-disk-slow, within: 90s}
  - heal: all
  - expect: {reach: ready, within: 3m}

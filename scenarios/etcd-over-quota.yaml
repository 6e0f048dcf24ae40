# yaml-language-server: $schema=schema.json
name: etcd-over-quota
about: etcd is over its quota, so the worker's CSR cannot be stored.
tags: [field, slow]
steps:
  - inject: {fault: etcd-over-quota}
  - start: workers
  - expect: {stuck: csr-created, cause: etcd-out-of-space, within: 90s}
  - heal: all
  - expect: {reach: ready, within: 90s}

# yaml-language-server: $schema=schema.json
name: undersized-memory-stock
about: With 1GiB and stock settings, Talos has no room for its API server; Debian just fits.
source: https://github.com/siderolabs/talos/issues/6875
tags: [incident, slow]
from: nothing
steps:
  - inject: {fault: undersized-memory, size: 1GiB, nodes: controlPlanes}
  - start: controlPlanes
  # Talos now reserves 512Mi, and a plain kubelet nothing.
  - when: {guest: talos}
    expect:
      stuck: api-reached
      cause: undersized-memory
      shows: kube-apiserver does not run
      nodes: controlPlanes
      within: 5m
  - when: {guest: talos}
    heal: all
  - expect: {reach: ready, nodes: controlPlanes, within: 5m}

# yaml-language-server: $schema=schema.json
name: cloud-taint
about: The worker waits for a cloud controller manager, and none runs.
tags: [field, slow]
steps:
  - inject: {fault: cloud-taint}
  - start: workers
  - expect: {reach: registered, within: 90s}
  - expect: {stuck: ready, cause: cloud-controller-missing, within: 20s}
  - heal: all
  - expect: {reach: ready, within: 30s}

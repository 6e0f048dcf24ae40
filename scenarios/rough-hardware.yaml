# yaml-language-server: $schema=schema.json
name: rough-hardware
about: A worker with a slow disk and a slow link is paused and then reset on its way in.
tags: [survival, slow]
steps:
  - inject: {fault: disk-slow, perSecond: 4MiB}
  - inject: {fault: bandwidth, perSecond: 1MiB}
  - start: workers
  - inject: {fault: pause, at: time-synced}
  - expect: {stuck: kubelet-started, within: 8s}
  - heal: pause
  - inject: {fault: reset, at: kubelet-started}
  - expect: {reach: ready, within: 3m}

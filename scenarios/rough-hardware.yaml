# yaml-language-server: $schema=schema.json
name: rough-hardware
about: A worker with a slow disk and a slow link is paused and then reset on its way in.
tags: [survival, slow]
steps:
  - inject: {fault: disk-slow, perSecond: 4MiB}
  - inject: {fault: bandwidth, perSecond: 1MiB}
  - start: workers
  # Each guest's last stage before its kubelet. Talos has the time before its configuration.
  - when: {guest: debian}
    inject: {fault: pause, at: time-synced}
  - when: {guest: talos}
    inject: {fault: pause, at: storage-ready}
  - expect: {stuck: kubelet-started, within: 8s}
  - heal: pause
  - inject: {fault: reset, at: kubelet-started}
  - expect: {reach: ready, within: 3m}

# yaml-language-server: $schema=schema.json
name: ntp-dead
about: The time server that DHCP names does not answer, and the kubelet waits for it.
source: https://github.com/siderolabs/talos/issues/13458
tags: [field, slow]
steps:
  - inject: {fault: ntp-dead}
  - start: workers
  - expect: {stuck: time-synced, cause: time-server-unreachable, within: 90s}
  - heal: all
  - expect: {reach: registered, within: 90s}

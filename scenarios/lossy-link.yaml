# yaml-language-server: $schema=schema.json
name: lossy-link
about: A worker joins over a link that loses 5% of its packets and delays the rest by 100 ms.
tags: [survival]
steps:
  - inject: {fault: packet-loss, percent: 5}
  - inject: {fault: delay, by: 100ms}
  - start: workers
  - expect: {reach: ready, within: 2m}

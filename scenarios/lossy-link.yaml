# yaml-language-server: $schema=schema.json
name: lossy-link
about: A worker joins over a link that loses 5% of its packets and delays the rest by 100 ms.
tags: [survival, slow]
steps:
  - when: &debian {guest: debian}
    inject: {fault: packet-loss, percent: 5}
  - when: *debian
    inject: {fault: delay, by: 100ms}
  # Talos first pulls its kubelet, for which TCP would need minutes on such a link. A closed port
  # holds it until then.
  - when: &talos {guest: talos}
    inject: {fault: port-refused, port: 6443}
  - start: workers
  - when: *talos
    expect: {stuck: api-reached, cause: endpoint-blocked, within: 90s}
  - when: *talos
    inject: {fault: packet-loss, percent: 5}
  - when: *talos
    inject: {fault: delay, by: 100ms}
  - when: *talos
    heal: port-refused
  - expect: {reach: ready, within: 2m}

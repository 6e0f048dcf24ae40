# yaml-language-server: $schema=schema.json
name: mtu-black-hole
about: Port 6443 takes connections, and packets above 1000 bytes vanish.
source: https://github.com/kubernetes/kubeadm/issues/240
tags: [field, slow]
steps:
  # Talos has to pull its kubelet first, which the black hole would stop. A closed port holds it.
  - when: &talos {guest: talos}
    inject: {fault: port-refused, port: 6443}
  - unless: *talos
    inject: &hole {fault: mtu-black-hole, size: 1000B}
  - start: workers
  - when: *talos
    expect: {stuck: api-reached, cause: endpoint-blocked, within: 90s}
  - when: *talos
    inject: *hole
  - when: *talos
    heal: port-refused
  - expect: {stuck: api-reached, cause: handshake-stalls, within: 45s}
  - heal: all
  - expect: {reach: registered, within: 2m}

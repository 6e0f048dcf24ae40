# yaml-language-server: $schema=schema.json
name: mtu-black-hole
about: Port 6443 takes connections, and packets above 1000 bytes vanish.
source: https://github.com/kubernetes/kubeadm/issues/240
tags: [field, slow]
steps:
  - inject: {fault: mtu-black-hole, size: 1000B}
  - start: workers
  - expect: {stuck: api-reached, cause: handshake-stalls, within: 45s}
  - heal: all
  - expect: {reach: registered, within: 2m}

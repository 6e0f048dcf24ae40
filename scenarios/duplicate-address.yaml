# yaml-language-server: $schema=schema.json
name: duplicate-address
about: Two workers have one address, so the second gets no answers.
tags: [field, slow]
workers: {count: 2}
steps:
  - inject: {fault: duplicate-address, nodes: worker-2, of: worker-1}
  - start: workers
  - expect: {reach: ready, nodes: worker-1, within: 2m}
  # On a small host the second worker is powered on only now, and needs time to get as far as it can.
  - when: {guest: debian}
    expect: {stuck: kubelet-started, nodes: worker-2, cause: node-address-taken, within: 20s}
  # talosctl cannot reach it.
  - when: {guest: talos}
    expect: {stuck: configured, nodes: worker-2, cause: node-address-taken, within: 40s}
  - heal: all
  - expect: {reach: ready, within: 2m}

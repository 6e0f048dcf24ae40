# yaml-language-server: $schema=schema.json
name: control-plane-reboot
about: The control plane's reset button is pressed. It comes back, and a worker joins it.
tags: [survival, slow]
from: management
workers: {join: management}
steps:
  - inject: {fault: reset, nodes: controlPlanes}
  - expect: {reach: ready, nodes: controlPlanes, within: 3m}
  - start: workers
  - expect: {reach: registered, within: 2m}

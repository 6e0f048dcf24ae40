# yaml-language-server: $schema=schema.json
name: static-pods-not-started
about: The static pods are defined, yet none runs until the kubelet restarts.
source: https://github.com/siderolabs/talos/issues/5488
tags: [incident, slow]
from: nothing
steps:
  # Upstream never found why. This has the reported symptom, which may have had another cause.
  - inject: {fault: static-pods-not-started}
  - start: controlPlanes
  - expect: {stuck: api-reached, cause: static-pods-not-started, nodes: controlPlanes, within: 3m}
  - heal: all
  - expect: {reach: registered, nodes: controlPlanes, within: 5m}

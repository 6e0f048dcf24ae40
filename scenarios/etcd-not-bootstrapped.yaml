# yaml-language-server: $schema=schema.json
name: etcd-not-bootstrapped
about: Nobody bootstraps etcd, so the control plane never has an API.
source: https://github.com/siderolabs/talos/issues/7604
tags: [field, slow]
from: nothing
steps:
  - inject: {fault: etcd-not-bootstrapped}
  - start: controlPlanes
  - expect: {stuck: api-reached, cause: etcd-not-bootstrapped, nodes: controlPlanes, within: 3m}
  - heal: all
  - expect: {reach: registered, nodes: controlPlanes, within: 5m}

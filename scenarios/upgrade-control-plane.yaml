# yaml-language-server: $schema=schema.json
name: upgrade-control-plane
about: The only control plane is upgraded, to the release that it has, and keeps its etcd.
tags: [lifecycle, slow]
from: management
controlPlanes: {boot: iso}
workers: {count: 0}
steps:
  - apply:
      cluster: management
      manifest: {apiVersion: v1, kind: ConfigMap, metadata: {name: kept}}
  - upgrade: {node: control-plane-1, within: 5m}
  - expect: {object: {apiVersion: v1, kind: ConfigMap, name: kept, cluster: management}, within: 30s}

# yaml-language-server: $schema=schema.json
name: older-kubelet
about: A kubelet that is a minor version behind the tenant joins it.
tags: [slow]
workers: {kubernetesVersion: v1.33}
steps:
  - start: workers
  - expect: {reach: ready, within: 2m}
  - expect:
      object: {apiVersion: v1, kind: Node, name: worker-1}
      has: {status: {nodeInfo: {kubeletVersion: v1.33.4}}}
      within: 10s

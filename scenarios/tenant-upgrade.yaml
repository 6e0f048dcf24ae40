# yaml-language-server: $schema=schema.json
name: tenant-upgrade
about: The tenant goes up a minor version under a joined worker, whose kubelet is then two behind.
tags: [slow]
kubernetesVersion: v1.33
workers: {kubernetesVersion: v1.32}
steps:
  - start: workers
  - expect: {reach: ready, within: 2m}
  - helm: {kubernetesVersion: v1.34}
  - expect: {reach: ready, within: 2m, for: 10s}
  - expect:
      object: {apiVersion: v1, kind: Pod, selector: {kamaji.clastix.io/name: tenant}, cluster: management}
      # The status may give the image by another of its names.
      has:
        spec: {initContainers: [{name: kube-apiserver, image: "registry.lab/kube-apiserver:v1.34.3"}]}
        status: {initContainerStatuses: [{name: kube-apiserver, ready: true}]}
      within: 10s
  - expect:
      object: {apiVersion: v1, kind: Node, name: worker-1}
      has: {status: {nodeInfo: {kubeletVersion: v1.32.3}}}
      within: 10s

# yaml-language-server: $schema=schema.json
name: kubelet-label-forbidden
about: The kubelet is given a label that it may not set, and keeps exiting.
source: https://github.com/kubernetes-retired/cluster-api-bootstrap-provider-kubeadm/issues/284
tags: [field, slow]
steps:
  - inject: {fault: bad-kubelet-flag, flag: node-labels, value: node-role.kubernetes.io/ingress=true}
  - start: workers
  - expect:
      stuck: kubelet-started
      cause: kubelet-config-invalid
      shows: node-role.kubernetes.io/ingress
      within: 90s
  - heal: all
  - expect: {reach: registered, within: 90s}

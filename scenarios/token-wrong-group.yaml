# yaml-language-server: $schema=schema.json
name: token-wrong-group
about: The token is not in the group that the join RBAC is bound to.
source: https://github.com/kubernetes/kubeadm/issues/483
tags: [field, slow]
steps:
  - inject: {fault: bootstrap-token-wrong-group}
  - start: workers
  - expect: {stuck: csr-created, cause: bootstrap-token-wrong-group, within: 90s}
  - heal: all
  - expect: {reach: registered, within: 2m}

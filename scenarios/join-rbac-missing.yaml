# yaml-language-server: $schema=schema.json
name: join-rbac-missing
about: No binding lets a token ask for a certificate.
source: https://github.com/kubernetes-sigs/kubespray/issues/4117
tags: [field, slow]
steps:
  - inject: {fault: join-rbac-missing}
  - start: workers
  - expect: {stuck: csr-created, cause: join-rbac-missing, within: 90s}
  - heal: all
  - expect: {reach: registered, within: 2m}

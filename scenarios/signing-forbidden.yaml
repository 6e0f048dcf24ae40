# yaml-language-server: $schema=schema.json
name: signing-forbidden
about: The controller manager approves the CSR, and cannot sign it.
source: https://github.com/kubernetes/kubeadm/issues/1034
tags: [field, slow]
steps:
  - inject: {fault: signing-forbidden}
  - start: workers
  - expect: {stuck: csr-issued, cause: signing-forbidden, within: 90s}
  - heal: all
  - expect: {reach: registered, within: 2m}

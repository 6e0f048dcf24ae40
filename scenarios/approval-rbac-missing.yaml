# yaml-language-server: $schema=schema.json
name: approval-rbac-missing
about: No binding has a token's CSR approved, so it stays Pending.
source: https://github.com/kubernetes/kubernetes/issues/73952
tags: [field, slow]
steps:
  - inject: {fault: approval-rbac-missing}
  - start: workers
  - expect: {stuck: csr-approved, cause: approval-rbac-missing, within: 90s}
  - heal: all
  - expect: {reach: registered, within: 2m}

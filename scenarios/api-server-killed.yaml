# yaml-language-server: $schema=schema.json
name: api-server-killed
about: The tenant's API server is killed while a worker waits for its certificate.
tags: [survival, slow]
steps:
  # It holds the worker in mid-join, however fast the host is.
  - inject: {fault: approval-rbac-missing}
  - start: workers
  - expect: {stuck: csr-approved, cause: approval-rbac-missing, within: 90s}
  - inject: {fault: api-server-killed}
  - expect: {answers: tenant, within: 4m}
  - heal: all
  - expect: {reach: ready, within: 2m}

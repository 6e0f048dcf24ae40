# yaml-language-server: $schema=schema.json
name: cluster-api-missing-token
about: A Machine has its bootstrap data and its VM, and the tenant lacks the token in that data.
source: https://github.com/cozystack/cozystack/issues/4539
tags: [incident, cluster-api, slow]
tenant: {stack: cluster-api}
steps:
  - inject: {fault: bootstrap-token-missing}
  - start: workers
  - expect: {stuck: authenticated, cause: bootstrap-token-missing, within: 90s}
  - heal: all
  - expect: {reach: registered, within: 90s}

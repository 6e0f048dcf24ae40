# yaml-language-server: $schema=schema.json
name: join-budgets
about: A join stays within its budgets, and the worker then stays Ready.
tags: [slow]
budgets:
  registered: {median: 90s, max: 2m}
steps:
  - start: workers
  - expect: {between: [csr-created, csr-approved], within: 10s}
  - expect: {reach: ready, within: 2m, for: 5s}
  - expect:
      object: {apiVersion: v1, kind: Node, name: worker-1}
      has: {status: {nodeInfo: {operatingSystem: linux}}}
      within: 10s

name: cozystack-missing-token
about: With Cozystack's own settings, an upgrade runs the hook, which brings a missing token back.
source: https://github.com/cozystack/cozystack/issues/4539
workers: {count: 2}
tenant:
  stack: cozystack
  chart: packages/apps/kubernetes
  git: {repository: cozystack, ref: v1.6.2}
steps:
  - inject: {fault: bootstrap-token-missing}
  - start: workers
  - expect: {stuck: authenticated, cause: bootstrap-token-missing, within: 90s}
  - helm: {values: {nodeGroups: {workers: {minReplicas: 2}}}, wait: hookOnly, timeout: 20m}
  - expect: {reach: registered, within: 90s}

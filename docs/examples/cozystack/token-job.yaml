name: cozystack-token-job
about: An upgrade that waits for workers without a token fails if the token Job is a hook, and passes if it is not.
source: https://github.com/cozystack/cozystack/issues/4539
matrix:
  ref: [v1.6.2, v1.6.2-pr3887]
workers: {count: 2}
tenant:
  stack: cozystack
  chart: packages/apps/kubernetes
  git: {repository: cozystack, ref: v1.6.2}
steps:
  # As after an upgrade from v1.5, which had no such token.
  - inject: {fault: bootstrap-token-missing}
  # One would not hold the wait, as the chart allows one worker to be unavailable.
  - start: workers
  - expect: {stuck: authenticated, cause: bootstrap-token-missing, within: 90s}
  # A HelmRelease that v1.5 made does not have `disableWait`.
  - helm:
      chart: packages/apps/kubernetes
      git: {repository: cozystack, ref: $ref}
      values: {nodeGroups: {workers: {minReplicas: 2}}}
      wait: watcher
      timeout: 3m
  - expect: {reach: ready, within: 60s}

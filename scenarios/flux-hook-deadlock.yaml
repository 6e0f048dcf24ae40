# yaml-language-server: $schema=schema.json
name: flux-hook-deadlock
about: Each of Flux's retries waits for workers, whose token comes from a hook that runs after the wait.
source: https://github.com/cozystack/cozystack/issues/3875
tags: [incident, flux, slow]
tenant: {stack: flux}
steps:
  - inject: {fault: bootstrap-token-missing}
  - helm:
      values: {token: {job: post-hook}, workers: {replicas: 1}}
      wait: watcher
      timeout: 30s
      retries: 1
      outcome: failed
  - expect: {stuck: authenticated, cause: hook-deadlock, shows: [failures in a row, "cycle: Helm waits for the pool"], within: 2m}
  - helm: {values: {token: {job: ordinary}}, wait: watcher, timeout: 3m}
  - expect: {reach: ready, within: 10s}

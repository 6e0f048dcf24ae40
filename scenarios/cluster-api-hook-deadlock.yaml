# yaml-language-server: $schema=schema.json
name: cluster-api-hook-deadlock
about: Helm waits for a real MachineDeployment, whose token comes from a hook that runs after the wait.
source: https://github.com/cozystack/cozystack/issues/3875
tags: [incident, cluster-api, slow]
tenant: {stack: cluster-api}
steps:
  - inject: {fault: bootstrap-token-missing}
  - helm:
      values: {token: {job: post-hook}, workers: {replicas: 1}}
      wait: watcher
      timeout: 30s
      outcome: failed
  - expect: {stuck: authenticated, cause: hook-deadlock, shows: "cycle: Helm waits for the pool", within: 2m}
  - helm: {values: {token: {job: ordinary}}, wait: watcher, timeout: 3m}
  - expect: {reach: ready, within: 10s}

# yaml-language-server: $schema=schema.json
name: cluster-api-health-check
about: A real MachineHealthCheck rounds 50% of one Machine down to none, so it replaces a late one only at 100%.
source: https://github.com/cozystack/cozystack/issues/4539
tags: [incident, cluster-api, slow]
tenant: {stack: cluster-api}
steps:
  - inject: {fault: ntp-dead}
  - helm: {values: {workers: {replicas: 1, healthCheck: {startupTimeout: 30s}}}, wait: hookOnly}
  - expect: {stuck: time-synced, cause: time-server-unreachable, within: 2m}
  - expect: {pool: {replicas: 1, replaced: 0}, within: 60s, for: 30s}
  - expect:
      object: {apiVersion: cluster.x-k8s.io/v1beta1, kind: MachineHealthCheck, name: tenant-workers, cluster: management}
      has: {status: {conditions: [{type: RemediationAllowed, status: "False", reason: TooManyUnhealthy}]}}
      within: 5s
  - helm: {values: {workers: {healthCheck: {maxUnhealthy: 100%}}}, wait: hookOnly}
  - expect: {pool: {replicas: 1, replaced: 1}, within: 2m}

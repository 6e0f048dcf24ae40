# yaml-language-server: $schema=schema.json
name: cluster-api-join
about: Real Cluster API makes a worker from a MachineDeployment, finds its Node, and removes both again.
tags: [cluster-api, slow]
tenant: {stack: cluster-api}
steps:
  - start: workers
  - expect: {reach: registered, within: 90s}
  - expect: {reach: ready, within: 30s}
  - expect:
      object: {apiVersion: cluster.x-k8s.io/v1beta1, kind: Machine, cluster: management}
      has: {status: {phase: Running, nodeRef: {name: worker-1}}}
      within: 30s
  - expect: {pool: {replicas: 1, ready: 1}, within: 30s}
  - helm: {values: {workers: {replicas: 0}}, wait: hookOnly}
  - expect: {pool: {replicas: 0}, within: 60s}
  - expect: {object: {apiVersion: v1, kind: Node}, absent: true, within: 10s}

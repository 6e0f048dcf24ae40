# yaml-language-server: $schema=schema.json
name: drain-and-remove
about: A disruption budget blocks a drain. Scaling down drains a worker, and removing one leaves nothing of it.
tags: [slow]
workers: {count: 2}
steps:
  - start: workers
  - expect: {reach: ready, within: 3m}
  - apply:
      manifest:
        - apiVersion: v1
          kind: Pod
          metadata: {name: web, labels: {app: web}}
          spec:
            nodeName: worker-2
            containers: [{name: web, image: registry.lab/pause}]
        - apiVersion: policy/v1
          kind: PodDisruptionBudget
          metadata: {name: web}
          spec: {minAvailable: 1, selector: {matchLabels: {app: web}}}
  - expect: {running: {name: web}, within: 60s}
  - drain: {node: worker-2, within: 5s, outcome: blocked}
  - helm: {values: {workers: {replicas: 1}}, wait: hookOnly}
  - expect: {running: {name: web}, within: 20s, for: 10s}
  - delete: {apiVersion: policy/v1, kind: PodDisruptionBudget, name: web}
  - expect: {pool: {replicas: 1, ready: 1}, within: 60s}
  - expect: {object: {apiVersion: v1, kind: Node}, count: 1, within: 10s}
  - drain: worker-1
  - remove: worker-1
  - expect: {object: {apiVersion: v1, kind: Node}, absent: true, within: 5s, for: 5s}
  - expect: {pool: {replicas: 0}, within: 10s}

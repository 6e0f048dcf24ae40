# yaml-language-server: $schema=schema.json
name: flux-rollout
about: A new bootstrap token makes Cluster API replace a worker, and the new one is then removed.
tags: [flux, slow]
workers: {count: 2}
tenant: {stack: flux}
steps:
  # This strategy does not wait for a MachineDeployment.
  - helm: {values: {workers: {replicas: 1}}, wait: legacy, timeout: 3m}
  - expect: {reach: ready, nodes: worker-1, within: 2m}
  - helm: {values: {token: {revision: 2}}, wait: hookOnly}
  - expect: {reach: ready, nodes: worker-2, within: 2m}
  - expect: {object: {apiVersion: v1, kind: Node, name: worker-1}, absent: true, within: 60s}
  - expect: {pool: {replicas: 1, ready: 1}, within: 30s}
  - remove: worker-2
  - expect: {object: {apiVersion: v1, kind: Node}, absent: true, within: 10s}
  - expect: {pool: {replicas: 0}, within: 30s}

name: cozystack-join
about: A pending pod makes the autoscaler add a worker to a tenant of Cozystack's own chart.
workers: {count: 2}
tenant:
  stack: cozystack
  chart: packages/apps/kubernetes
  git: {repository: cozystack, ref: v1.6.2}
steps:
  - apply:
      manifest:
        apiVersion: v1
        kind: Pod
        metadata: {name: web}
        spec: {containers: [{name: web, image: registry.lab/busybox, command: [httpd, -f]}]}
  - expect: {pool: {replicas: 1}, within: 60s}
  - expect: {reach: registered, nodes: worker-1, within: 90s}
  - expect: {reach: ready, nodes: worker-1, within: 30s}
  - expect: {running: {name: web}, within: 60s}

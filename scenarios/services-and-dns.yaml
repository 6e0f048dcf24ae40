# yaml-language-server: $schema=schema.json
name: services-and-dns
about: A DaemonSet runs on every worker, and a pod reaches a Service by its name.
tags: [slow]
addons: [kube-proxy, coredns]
workers: {count: 2}
steps:
  - start: workers
  - expect: {reach: ready, within: 3m}
  - apply:
      manifest:
        - apiVersion: apps/v1
          kind: DaemonSet
          metadata: {name: web}
          spec:
            selector: {matchLabels: {app: web}}
            template:
              metadata: {labels: {app: web}}
              spec:
                containers:
                  - name: web
                    image: registry.lab/busybox
                    command: [sh, -c, 'echo "served by $NODE" >/tmp/index.html && exec httpd -f -h /tmp -p 8080']
                    env: [{name: NODE, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}]
        - apiVersion: v1
          kind: Service
          metadata: {name: web}
          spec: {selector: {app: web}, ports: [{port: 80, targetPort: 8080}]}
        - apiVersion: v1
          kind: Pod
          metadata: {name: client}
          spec: {containers: [{name: client, image: registry.lab/busybox, command: [sleep, "86400"]}]}
  - expect:
      object: {apiVersion: apps/v1, kind: DaemonSet, name: web}
      has: {status: {desiredNumberScheduled: 2, numberReady: 2}}
      within: 2m
  - exec: {pod: client, command: [nslookup, kubernetes.default.svc.cluster.local], shows: 10.95.0.1, within: 2m}
  # One of the two is on the client's own node, and the other is not.
  - exec:
      pod: client
      command: [sh, -c, 'for try in 1 2 3 4 5 6 7 8; do wget -q -O - http://web || exit; done']
      shows: [served by worker-1, served by worker-2]
      within: 1m

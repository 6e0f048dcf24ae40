# yaml-language-server: $schema=schema.json
name: pod-on-worker
about: A joined worker pulls an image, gives a pod its network and runs it.
tags: [slow]
steps:
  - start: workers
  - expect: {reach: ready, within: 2m}
  - apply:
      cluster: tenant
      manifest:
        apiVersion: v1
        kind: Pod
        metadata: {name: web}
        spec:
          containers:
            - name: web
              image: registry.lab/busybox
              command: [httpd, -f, -p, "8080"]
              # Passes only if the kubelet can reach the pod's own address.
              readinessProbe: {tcpSocket: {port: 8080}, periodSeconds: 1}
  - expect: {running: {name: web}, within: 60s}

# yaml-language-server: $schema=schema.json
name: registry-down
about: The registry refuses connections, so the pod that brings the CNI cannot start.
tags: [field, slow]
steps:
  - inject: {fault: cni-missing}
  - start: workers
  - expect: {reach: registered, within: 90s}
  - inject: {fault: registry-down}
  - apply:
      manifest:
        apiVersion: v1
        kind: Pod
        metadata: {name: cni, namespace: kube-system}
        spec:
          nodeName: worker-1
          hostNetwork: true
          automountServiceAccountToken: false
          containers:
            - name: install
              image: registry.lab/busybox
              command: [sh, -c, 'echo "$CONFIG" >/net.d/10-pods.conf && exec sleep 86400']
              env: [{name: CONFIG, value: '{"cniVersion": "1.0.0", "name": "pods", "type": "bridge"}'}]
              volumeMounts: [{name: net-d, mountPath: /net.d}]
          volumes: [{name: net-d, hostPath: {path: /etc/cni/net.d, type: DirectoryOrCreate}}]
  - expect: {stuck: ready, cause: registry-unreachable, within: 15s}
  - heal: registry-down
  - expect: {reach: ready, within: 90s}

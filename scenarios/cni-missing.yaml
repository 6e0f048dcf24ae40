# yaml-language-server: $schema=schema.json
name: cni-missing
about: No CNI is installed, so the Node never becomes Ready.
source: https://github.com/siderolabs/talos/issues/9563
tags: [field, slow]
steps:
  - inject: {fault: cni-missing}
  - start: workers
  - expect: {reach: registered, within: 90s}
  - expect: {stuck: ready, cause: cni-missing, within: 40s}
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
  - expect: {reach: ready, within: 60s}

# yaml-language-server: $schema=schema.json
name: dns-dead
about: The resolver does not answer, so no image can be pulled.
source: https://github.com/siderolabs/talos/issues/10396
tags: [field, slow]
steps:
  # The report lacked the kubelet's image. Here it is the CNI's, which both guests pull.
  - inject: {fault: cni-missing}
  - start: workers
  - expect: {reach: registered, within: 90s}
  - inject: {fault: dns-dead}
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
  - expect: {stuck: ready, cause: dns-unreachable, within: 30s}
  - heal: dns-dead
  - expect: {reach: ready, within: 90s}

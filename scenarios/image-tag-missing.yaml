# yaml-language-server: $schema=schema.json
name: image-tag-missing
about: An image is asked for by a tag that does not exist.
source: https://github.com/siderolabs/talos/issues/10181
tags: [field, slow]
steps:
  # The report had the tag of the kubelet's image wrong. Here it is the CNI's, which both guests pull.
  - inject: {fault: cni-missing}
  - start: workers
  - expect: {reach: registered, within: 90s}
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
              image: registry.lab/busybox:v1.37
              command: [sh, -c, 'echo "$CONFIG" >/net.d/10-pods.conf && exec sleep 86400']
              env: [{name: CONFIG, value: '{"cniVersion": "1.0.0", "name": "pods", "type": "bridge"}'}]
              volumeMounts: [{name: net-d, mountPath: /net.d}]
          volumes: [{name: net-d, hostPath: {path: /etc/cni/net.d, type: DirectoryOrCreate}}]
  - expect: {stuck: ready, cause: image-not-found, within: 60s}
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
  - expect: {reach: ready, within: 90s}

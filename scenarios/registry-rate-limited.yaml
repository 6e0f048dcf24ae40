# yaml-language-server: $schema=schema.json
name: registry-rate-limited
about: The registry answers 429, so the pod that brings the CNI cannot start.
source: https://github.com/kubernetes-sigs/cluster-api-provider-openstack/pull/1049
tags: [field, slow]
steps:
  - inject: {fault: cni-missing}
  - start: workers
  - expect: {reach: registered, within: 90s}
  - inject: {fault: registry-rate-limited}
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
  - expect: {stuck: ready, cause: registry-rate-limited, within: 15s}
  - heal: registry-rate-limited
  - expect: {reach: ready, within: 90s}

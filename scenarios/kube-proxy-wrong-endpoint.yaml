# yaml-language-server: $schema=schema.json
name: kube-proxy-wrong-endpoint
about: kube-proxy dials a VIP that never came up, so the CNI's pod cannot reach the API server's cluster IP.
source: https://github.com/siderolabs/talos/issues/5488
tags: [incident, slow]
addons: [kube-proxy]
steps:
  - inject: {fault: kube-proxy-wrong-endpoint}
  - inject: {fault: cni-missing}
  - apply:
      manifest:
        apiVersion: apps/v1
        kind: DaemonSet
        metadata: {name: cni, namespace: kube-system}
        spec:
          selector: {matchLabels: {app: cni}}
          template:
            metadata: {labels: {app: cni}}
            spec:
              hostNetwork: true
              tolerations: [{operator: Exists}]
              # Like flannel, it asks the API server before it configures the node.
              initContainers:
                - name: install
                  image: registry.lab/kubectl:${lab.kubernetesVersion}
                  command: [sh, -c, 'until kubectl get --raw /version; do sleep 5; done; echo "$CONFIG" >/net.d/10-pods.conf']
                  env: [{name: CONFIG, value: '{"cniVersion": "1.0.0", "name": "pods", "type": "bridge"}'}]
                  volumeMounts: [{name: net-d, mountPath: /net.d}]
              containers: [{name: agent, image: registry.lab/busybox, command: [sleep, "86400"]}]
              volumes: [{name: net-d, hostPath: {path: /etc/cni/net.d, type: DirectoryOrCreate}}]
  - start: workers
  - expect: {reach: registered, within: 90s}
  - expect: {stuck: ready, cause: kube-proxy-wrong-endpoint, shows: ["10.95.0.1:443", "10.5.0.9:6443"], within: 60s}
  - heal: kube-proxy-wrong-endpoint
  - expect: {reach: ready, within: 2m}

# Talos gives its scheduler 30 s to start and 1 s to answer a probe, and has no setting for either.
# An emulated one misses both, and its restarts starve the lab. This is the same pod without probes.
machine:
  controlPlane: {scheduler: {disabled: true}}
  pods:
    - apiVersion: v1
      kind: Pod
      metadata: {name: lab-scheduler, namespace: kube-system, labels: {tier: control-plane}}
      spec:
        hostNetwork: true
        priorityClassName: system-cluster-critical
        securityContext: {runAsUser: 65536, runAsGroup: 65536}
        containers:
          - name: kube-scheduler
            image: registry.k8s.io/kube-scheduler:v${KUBERNETES_VERSION}
            command:
              - /usr/local/bin/kube-scheduler
              - --kubeconfig=/secrets/kubeconfig
              - --leader-elect=${ELECT}
              - --leader-elect-lease-duration=90s
              - --leader-elect-renew-deadline=60s
              - --secure-port=0
            env: [{name: GOMAXPROCS, value: "1"}]
            resources: {requests: {cpu: 10m, memory: 64Mi}}
            volumeMounts: [{name: secrets, mountPath: /secrets, readOnly: true}]
        # It has no type, as the kubelet cannot see the directory to check one.
        volumes: [{name: secrets, hostPath: {path: /system/secrets/kubernetes/kube-scheduler}}]

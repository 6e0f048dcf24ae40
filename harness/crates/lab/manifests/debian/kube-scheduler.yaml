apiVersion: v1
kind: Pod
metadata: {name: kube-scheduler, namespace: kube-system}
spec:
  hostNetwork: true
  priorityClassName: system-node-critical
  # Started sooner, it would slow the API server down.
  initContainers:
    - name: wait-for-api-server
      image: registry.lab/pause
      imagePullPolicy: IfNotPresent
      restartPolicy: Always
      startupProbe:
        httpGet: {scheme: HTTPS, host: 127.0.0.1, port: 6443, path: /readyz}
        periodSeconds: 2
        timeoutSeconds: 10
        failureThreshold: 600
  containers:
    - name: kube-scheduler
      image: registry.lab/kube-scheduler:v${KUBERNETES_VERSION}
      env: [{name: GOMAXPROCS, value: "1"}]
      resources: {requests: {memory: 64Mi}}
      args:
        - --kubeconfig=/pki/kube-scheduler.conf
        - --leader-elect=${ELECT}
        - --leader-elect-lease-duration=90s
        - --leader-elect-renew-deadline=60s
        - --secure-port=0
      volumeMounts: [{name: pki, mountPath: /pki, readOnly: true}]
  volumes: [{name: pki, hostPath: {path: /etc/kubernetes/pki}}]

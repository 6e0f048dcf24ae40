apiVersion: v1
kind: Pod
metadata: {name: kube-controller-manager, namespace: kube-system}
spec:
  hostNetwork: true
  priorityClassName: system-node-critical
  # Started sooner, it would slow the API server down, give up on it, and then sit out the
  # kubelet's back-off.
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
    - name: kube-controller-manager
      image: registry.lab/kube-controller-manager:v${KUBERNETES_VERSION}
      env: [{name: GOMAXPROCS, value: "1"}]
      args:
        - --allocate-node-cidrs=true
        - --cluster-cidr=10.244.0.0/16
        - --cluster-signing-cert-file=/pki/ca.crt
        - --cluster-signing-key-file=/pki/ca.key
        - --controllers=*,tokencleaner
        - --kubeconfig=/pki/kube-controller-manager.conf
        - --leader-elect=${ELECT}
        - --leader-elect-lease-duration=90s
        - --leader-elect-renew-deadline=60s
        - --root-ca-file=/pki/ca.crt
        - --secure-port=0
        - --service-account-private-key-file=/pki/sa.key
        - --use-service-account-credentials=true
      volumeMounts: [{name: pki, mountPath: /pki, readOnly: true}]
  volumes: [{name: pki, hostPath: {path: /etc/kubernetes/pki}}]

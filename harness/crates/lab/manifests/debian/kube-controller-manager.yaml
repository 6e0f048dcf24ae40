apiVersion: v1
kind: Pod
metadata:
  name: kube-controller-manager
  namespace: kube-system
  # The kubelet admits pods by age, and those of one age in any order. Where memory is short, this
  # one must not take the API server's.
  creationTimestamp: "2020-01-01T00:00:00Z"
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
      resources: {requests: {memory: 256Mi}}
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

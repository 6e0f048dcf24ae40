apiVersion: v1
kind: Pod
metadata: {name: kube-scheduler, namespace: kube-system}
spec:
  hostNetwork: true
  priorityClassName: system-node-critical
  containers:
    - name: kube-scheduler
      image: registry.lab/kube-scheduler:v${KUBERNETES_VERSION}
      command: [sh, /scripts/after-api-server, kube-scheduler]
      args:
        - --kubeconfig=/pki/kube-scheduler.conf
        - --leader-elect=${ELECT}
        - --leader-elect-lease-duration=90s
        - --leader-elect-renew-deadline=60s
        - --secure-port=0
      volumeMounts:
        - {name: pki, mountPath: /pki, readOnly: true}
        - {name: scripts, mountPath: /scripts, readOnly: true}
  volumes:
    - {name: pki, hostPath: {path: /etc/kubernetes/pki}}
    - {name: scripts, hostPath: {path: /etc/kubernetes/scripts}}

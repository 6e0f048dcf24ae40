apiVersion: v1
kind: Pod
metadata: {name: kube-apiserver, namespace: kube-system}
spec:
  hostNetwork: true
  priorityClassName: system-node-critical
  containers:
    - name: kube-apiserver
      image: registry.lab/kube-apiserver:v${KUBERNETES_VERSION}
      # Collecting garbage less often shortens an emulated start.
      env: [{name: GOGC, value: "400"}, {name: GOMEMLIMIT, value: 400MiB}]
      resources: {requests: {memory: 512Mi}}
      args:
        - --advertise-address=${ADDRESS}
        - --allow-privileged=true
        - --audit-policy-file=/audit/policy.yaml
        - --audit-webhook-batch-max-wait=100ms
        - --audit-webhook-batch-throttle-enable=false
        - --audit-webhook-config-file=/audit/webhook.yaml
        - --audit-webhook-initial-backoff=100ms
        - --authorization-mode=Node,RBAC
        - --client-ca-file=/pki/ca.crt
        - --enable-admission-plugins=NodeRestriction
        - --enable-bootstrap-token-auth=true
        - --etcd-servers=http://127.0.0.1:2379
        - --kubelet-client-certificate=/pki/kubelet-client.crt
        - --kubelet-client-key=/pki/kubelet-client.key
        - --kubelet-preferred-address-types=InternalIP
        - --service-account-issuer=https://kubernetes.default.svc.cluster.local
        - --service-account-key-file=/pki/sa.pub
        - --service-account-signing-key-file=/pki/sa.key
        - --service-cluster-ip-range=10.96.0.0/16
        - --tls-cert-file=/pki/apiserver.crt
        - --tls-private-key-file=/pki/apiserver.key
        # These serve large clusters, and cost a small one much of its start.
        - --enable-priority-and-fairness=false
        - --watch-cache=false
      volumeMounts:
        - {name: pki, mountPath: /pki, readOnly: true}
        - {name: audit, mountPath: /audit, readOnly: true}
  volumes:
    - {name: pki, hostPath: {path: /etc/kubernetes/pki}}
    - {name: audit, hostPath: {path: /etc/kubernetes/audit}}

apiVersion: v1
kind: ServiceAccount
metadata: {name: kube-proxy, namespace: kube-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: "muster:kube-proxy"}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "system:node-proxier"}
subjects: [{kind: ServiceAccount, name: kube-proxy, namespace: kube-system}]
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: kube-proxy, namespace: kube-system}
spec:
  selector: {matchLabels: {k8s-app: kube-proxy}}
  template:
    metadata: {labels: {k8s-app: kube-proxy}}
    spec:
      hostNetwork: true
      dnsPolicy: Default
      priorityClassName: system-node-critical
      serviceAccountName: kube-proxy
      tolerations: [{operator: Exists}]
      containers:
        - name: kube-proxy
          image: registry.lab/kube-proxy:v${VERSION}
          args:
            - --proxy-mode=nftables
            - --hostname-override=$(NODE_NAME)
            # The kernel's own table size will do.
            - --conntrack-max-per-core=0
          env:
            - {name: NODE_NAME, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}
            # The cluster IP leads nowhere until kube-proxy runs.
            - {name: KUBERNETES_SERVICE_HOST, value: "${HOST}"}
            - {name: KUBERNETES_SERVICE_PORT, value: "${PORT}"}
          securityContext: {privileged: true}

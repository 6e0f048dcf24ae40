# Runs one provider. Its kinds, its role and its webhooks come from its own source.
apiVersion: v1
kind: Namespace
metadata: {name: "${NAME}-system"}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: manager, namespace: "${NAME}-system"}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: "${NAME}-manager"}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "${NAME}-manager-role"}
subjects: [{kind: ServiceAccount, name: manager, namespace: "${NAME}-system"}]
---
apiVersion: v1
kind: Secret
metadata: {name: webhook-cert, namespace: "${NAME}-system"}
data: {tls.crt: "${CERTIFICATE}", tls.key: "${KEY}"}
---
apiVersion: v1
kind: Service
metadata: {name: webhook-service, namespace: "${NAME}-system"}
spec:
  selector: {control-plane: controller-manager}
  ports: [{port: 443, targetPort: 9443}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: "${NAME}-controller-manager", namespace: "${NAME}-system"}
spec:
  selector: {matchLabels: {control-plane: controller-manager}}
  template:
    metadata: {labels: {control-plane: controller-manager}}
    spec:
      serviceAccountName: manager
      securityContext: {runAsNonRoot: true, runAsUser: 65532, seccompProfile: {type: RuntimeDefault}}
      containers:
        - name: manager
          image: "${IMAGE}"
          command: [/manager]
          args: ${ARGS}
          securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
          volumeMounts: [{name: cert, mountPath: /tmp/k8s-webhook-server/serving-certs, readOnly: true}]
      volumes: [{name: cert, secret: {secretName: webhook-cert}}]

{{- $name := .Release.Name -}}
# A hook is safe here, since nothing that Helm waits for needs a node.
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ $name }}-admit-nodes
  annotations:
    helm.sh/hook: post-install,post-upgrade
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  template:
    spec:
      restartPolicy: OnFailure
      automountServiceAccountToken: false
      enableServiceLinks: false
      volumes: [{name: access, secret: {secretName: {{ $name }}-access}}]
      containers:
        - name: kubectl
          image: {{ include "solo.image" (list . "kubectl") }}
          volumeMounts: [{name: access, mountPath: /access, readOnly: true}]
          env:
            - {name: KUBECONFIG, value: /access/value}
            - {name: ID, valueFrom: {secretKeyRef: {name: {{ $name }}-join, key: id}}}
            - {name: SECRET, valueFrom: {secretKeyRef: {name: {{ $name }}-join, key: secret}}}
          command:
            - sh
            - -c
            - |
              until nc -w 2 {{ .Values.endpoint }} 6443 </dev/null 2>/dev/null; do sleep 2; done
              kubectl apply --server-side --force-conflicts --validate=false -f - <<MANIFESTS
              apiVersion: v1
              kind: Secret
              metadata: {name: bootstrap-token-$ID, namespace: kube-system}
              type: bootstrap.kubernetes.io/token
              stringData:
                token-id: "$ID"
                token-secret: "$SECRET"
                usage-bootstrap-authentication: "true"
                auth-extra-groups: {{ quote .Values.tokenGroup }}
              {{- range $binding, $role := dict "request" "system:node-bootstrapper" "approve" "system:certificates.k8s.io:certificatesigningrequests:nodeclient" }}
              ---
              apiVersion: rbac.authorization.k8s.io/v1
              kind: ClusterRoleBinding
              metadata: {name: solo-{{ $binding }}}
              roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ quote $role }}}
              subjects: [{kind: Group, name: "system:bootstrappers:solo"}]
              {{- end }}
              MANIFESTS

{{- /* A Job makes the workers' TalosConfigTemplate, as in Cozystack: Kamaji makes the CA in it later. */ -}}
{{- define "tenant.talosConfigPod" -}}
{{- $name := .Release.Name -}}
{{- $host := include "tenant.host" . -}}
restartPolicy: OnFailure
serviceAccountName: {{ $name }}-talos-config
enableServiceLinks: false
containers:
  - name: kubectl
    image: {{ .Values.registry }}/kubectl:{{ .Values.kubernetesVersion }}
    env:
      {{- range $variable, $key := dict "MACHINE_TOKEN" "token" "BOOTSTRAP_TOKEN" "bootstrapToken" "CLUSTER_ID" "clusterId" "CLUSTER_SECRET" "clusterSecret" }}
      - {name: {{ $variable }}, valueFrom: {secretKeyRef: {name: {{ $name }}-talos-secrets, key: {{ $key }}}}}
      {{- end }}
    command:
      - sh
      - -c
      - |
        kubectl apply --server-side --validate=false -f - <<MANIFEST
        apiVersion: bootstrap.cluster.x-k8s.io/v1alpha3
        kind: TalosConfigTemplate
        metadata: {name: {{ include "tenant.talosTemplate" . }}}
        spec:
          template:
            spec:
              generateType: none
              data: |
                version: v1alpha1
                machine:
                  type: worker
                  token: "$MACHINE_TOKEN"
                  ca: {crt: "$(base64 -w0 /ca/talos.crt)"}
                  network:
                    extraHostEntries: [{ip: {{ .Values.address }}, aliases: [{{ $host }}]}]
                  features: {rbac: true, kubePrism: {enabled: false}}
                cluster:
                  id: "$CLUSTER_ID"
                  secret: "$CLUSTER_SECRET"
                  token: "$BOOTSTRAP_TOKEN"
                  clusterName: {{ $name }}
                  controlPlane: {endpoint: "https://{{ $host }}:6443"}
                  ca: {crt: "$(base64 -w0 /ca/kubernetes.crt)"}
                  network:
                    dnsDomain: cluster.local
                    podSubnets: [{{ .Values.podSubnet }}]
                    serviceSubnets: [{{ .Values.serviceSubnet }}]
                  discovery:
                    enabled: true
                    registries: {kubernetes: {disabled: true}, service: {disabled: true}}
        MANIFEST
    volumeMounts: [{name: ca, mountPath: /ca, readOnly: true}]
volumes:
  - name: ca
    projected:
      sources:
        - secret: {name: {{ $name }}-ca, items: [{key: ca.crt, path: kubernetes.crt}]}
        - secret: {name: {{ $name }}-talos-ca, items: [{key: tls.crt, path: talos.crt}]}
{{- end }}

{{- if .Values.clusterApi.enabled -}}
{{- $name := print .Release.Name "-talos-config" -}}
{{- $pod := include "tenant.talosConfigPod" . -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ $name }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ $name }}
rules:
  - {apiGroups: [bootstrap.cluster.x-k8s.io], resources: [talosconfigtemplates], verbs: [get, create, patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ $name }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $name }}}
subjects: [{kind: ServiceAccount, name: {{ $name }}}]
---
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ $name }}-{{ sha256sum $pod | trunc 6 }}
spec:
  backoffLimit: 10
  template:
    spec: {{- $pod | nindent 6 }}
{{- end }}

{{- define "tenant.host" -}}
{{ .Release.Name }}.{{ .Release.Namespace }}.svc
{{- end }}

{{/* The data of a Secret that this release already has, as JSON; "{}" before the first install. */}}
{{- define "tenant.existing" -}}
{{- $root := index . 0 -}}
{{- $name := printf "%s-%s" $root.Release.Name (index . 1) -}}
{{- (lookup "v1" "Secret" $root.Release.Namespace $name).data | default dict | toJson -}}
{{- end }}

{{- define "tenant.uncached" -}}
{{- $sizes := list -}}
{{- range $group, $resources := .Files.Get "files/uncached-resources.yaml" | fromYaml -}}
  {{- range $resources -}}
    {{- $sizes = printf "%s.%s" . $group | trimSuffix "." | printf "%s#0" | append $sizes -}}
  {{- end -}}
{{- end -}}
{{- join "," $sizes -}}
{{- end }}

{{- define "tenant.smallClusterArgs" -}}
# These serve large clusters, and cost a small one much of its start. Nodes keep their
# cache: without it each watch decodes and encodes an event for itself, and an emulated
# server tells two watchers of one registration up to half a second apart.
- --enable-priority-and-fairness=false
- --watch-cache-sizes={{ include "tenant.uncached" . }}
# It would ask etcd every minute how many objects of each kind there are.
- --etcd-count-metric-poll-period=0s
{{- end }}

{{- define "tenant.auditArgs" -}}
{{- if .Values.auditWebhook }}
- --audit-policy-file=/audit/policy.yaml
- --audit-webhook-config-file=/audit/webhook.yaml
- --audit-webhook-batch-max-wait=100ms
- --audit-webhook-batch-throttle-enable=false
- --audit-webhook-initial-backoff=100ms
{{- end }}
{{- end }}

{{- define "tenant.kubeconfig" -}}
apiVersion: v1
kind: Config
clusters: [{name: tenant, cluster: {server: {{ .server | quote }}, certificate-authority-data: {{ b64enc .ca }}}}]
users: [{name: user, user: {{ toJson .user }}}]
contexts: [{name: tenant, context: {cluster: tenant, user: user}}]
current-context: tenant
{{- end }}

{{/* The pod of a Job that applies `manifests` to the tenant. `withToken` expands the token in them. */}}
{{- define "tenant.applyPod" -}}
restartPolicy: OnFailure
automountServiceAccountToken: false
enableServiceLinks: false
containers:
  - name: kubectl
    image: {{ .root.Values.registry }}/kubectl:{{ .root.Values.kubernetesVersion }}
    env:
      - {name: KUBECONFIG, value: /admin/super-admin.svc}
      {{- if .withToken }}
      {{- $source := printf "%s-talos-secrets" .root.Release.Name }}
      - {name: TOKEN_ID, valueFrom: {secretKeyRef: {name: {{ $source }}, key: bootstrapTokenId}}}
      - {name: TOKEN_SECRET, valueFrom: {secretKeyRef: {name: {{ $source }}, key: bootstrapTokenSecret}}}
      {{- end }}
    {{- with .memoryLimit }}
    resources: {limits: {memory: {{ quote . }}}}
    {{- end }}
    command:
      - sh
      - -c
      - |
        # The Service refuses connections until the API server is ready.
        until nc -w 2 {{ include "tenant.host" .root }} 6443 </dev/null 2>/dev/null; do sleep 2; done
        kubectl apply --server-side --validate=false -f - <<MANIFESTS
        {{- .manifests | nindent 8 }}
        MANIFESTS
    volumeMounts: [{name: admin, mountPath: /admin, readOnly: true}]
volumes: [{name: admin, secret: {secretName: {{ .root.Release.Name }}-admin-kubeconfig}}]
{{- end }}

{{/* A template cannot change, so a new token needs a new name, which rolls the workers. */}}
{{- define "tenant.talosTemplate" -}}
{{ .Release.Name }}-workers-{{ .Values.token.revision }}
{{- end }}

apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}-audit
data:
  policy.yaml: {{ .Files.Get "files/audit-policy.yaml" | quote }}
  webhook.yaml: |
    apiVersion: v1
    kind: Config
    clusters: [{name: audit, cluster: {server: {{ .Values.auditWebhook | quote }}}}]
    contexts: [{name: audit, context: {cluster: audit}}]
    current-context: audit

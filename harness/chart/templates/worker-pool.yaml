{{- if not .Values.clusterApi.enabled -}}
{{- $workers := .Values.workers -}}
apiVersion: muster.test/v1
kind: WorkerPool
metadata:
  name: {{ .Release.Name }}-workers
spec:
  tenant: {{ .Release.Name }}
  tokenRevision: {{ .Values.token.revision | quote }}
  {{- if not (kindIs "invalid" $workers.replicas) }}
  replicas: {{ $workers.replicas }}
  {{- end }}
  {{- if $workers.healthCheck.startupTimeout }}
  healthCheck:
    startupTimeout: {{ $workers.healthCheck.startupTimeout | quote }}
    maxUnhealthy: {{ $workers.healthCheck.maxUnhealthy | quote }}
  {{- end }}
  {{- if $workers.scaler.maxReplicas }}
  scaler:
    maxReplicas: {{ $workers.scaler.maxReplicas }}
    provisionTimeout: {{ $workers.scaler.provisionTimeout | quote }}
  {{- end }}
{{- end }}

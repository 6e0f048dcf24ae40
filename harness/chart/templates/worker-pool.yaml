apiVersion: muster.test/v1
kind: WorkerPool
metadata:
  name: {{ .Release.Name }}-workers
spec:
  tenant: {{ .Release.Name }}
  {{- if not (kindIs "invalid" .Values.workers.replicas) }}
  replicas: {{ .Values.workers.replicas }}
  {{- end }}

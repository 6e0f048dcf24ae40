{{- $job := dict "root" . "manifests" (.Files.Get "files/join-rbac.yaml") -}}
{{- $revision := "" -}}
{{- if eq .Values.token.job "with-rbac" -}}
  {{- $_ := set $job "manifests" (print $job.manifests "---\n" (.Files.Get "files/bootstrap-token.yaml")) -}}
  {{- $_ := set $job "withToken" true -}}
  {{- $_ := set $job "memoryLimit" .Values.token.memoryLimit -}}
  {{- $held := include "tenant.existing" (list . "talos-secrets") | fromJson -}}
  {{- $revision = print .Values.token.revision $held.bootstrapToken -}}
{{- end -}}
{{- $pod := include "tenant.applyPod" $job -}}
{{- if or (not .Values.kamaji.enabled) (eq .Values.token.job "with-rbac") -}}
# Stands in for the kubeadm phases that Kamaji's operator runs. Like them, it creates no token, but
# for the chart's older form.
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ .Release.Name }}-join-rbac-{{ print $pod $revision | sha256sum | trunc 6 }}
spec:
  backoffLimit: 10
  template:
    spec: {{- $pod | nindent 6 }}
{{- end }}

{{- $pod := include "tenant.applyPod" (dict "root" . "manifests" (.Files.Get "files/join-rbac.yaml")) -}}
# Stands in for the kubeadm phases that Kamaji's operator runs. Like them, it creates no token.
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ .Release.Name }}-join-rbac-{{ sha256sum $pod | trunc 6 }}
spec:
  backoffLimit: 10
  template:
    spec: {{- $pod | nindent 6 }}

{{- $data := include "tenant.existing" (list . "talos-secrets") | fromJson -}}
{{- if not $data -}}
  {{- $data = dict
    "token" (printf "%s.%s" (randAlphaNum 6) (randAlphaNum 16) | lower | b64enc)
    "clusterId" (randAlphaNum 32 | b64enc)
    "clusterSecret" (randBytes 32 | b64enc) -}}
{{- end -}}
{{- $revision := .Values.token.revision | toString | b64enc -}}
{{- if ne (get $data "bootstrapTokenRevision") $revision -}}
  {{- $id := randAlphaNum 6 | lower -}}
  {{- $secret := randAlphaNum 16 | lower -}}
  {{- $data = mergeOverwrite $data (dict
    "bootstrapTokenRevision" $revision
    "bootstrapTokenId" (b64enc $id)
    "bootstrapTokenSecret" (b64enc $secret)
    "bootstrapToken" (printf "%s.%s" $id $secret | b64enc)) -}}
{{- end -}}
{{- $form := .Values.token.job -}}
{{- $events := dict "post-hook" "post-install,post-upgrade" "pre-hook" "pre-install,pre-upgrade" -}}
{{- if not (has $form (list "ordinary" "post-hook" "pre-hook" "with-rbac")) -}}
  {{- fail "token.job must be ordinary, post-hook, pre-hook or with-rbac" -}}
{{- end -}}
{{- $pod := include "tenant.applyPod" (dict
  "root" . "withToken" true "memoryLimit" .Values.token.memoryLimit
  "manifests" (.Files.Get "files/bootstrap-token.yaml")) -}}
apiVersion: v1
kind: Secret
metadata:
  name: {{ .Release.Name }}-talos-secrets
data: {{ toJson $data }}
{{- if ne $form "with-rbac" }}
---
apiVersion: batch/v1
kind: Job
metadata:
  {{- if eq $form "ordinary" }}
  # A Job's template cannot change, so a new token or template needs a new name.
  name: {{ .Release.Name }}-bootstrap-token-{{ print $pod $data.bootstrapToken | sha256sum | trunc 6 }}
  {{- else }}
  name: {{ .Release.Name }}-bootstrap-token
  annotations:
    helm.sh/hook: {{ get $events $form }}
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
  {{- end }}
spec:
  backoffLimit: 10
  template:
    spec: {{- $pod | nindent 6 }}
{{- end }}

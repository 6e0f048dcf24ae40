{{- $data := include "tenant.existing" (list . "talos-secrets") | fromJson -}}
{{- if not $data -}}
  {{- $id := randAlphaNum 6 | lower -}}
  {{- $secret := randAlphaNum 16 | lower -}}
  {{- $data = dict
    "token" (printf "%s.%s" (randAlphaNum 6) (randAlphaNum 16) | lower | b64enc)
    "clusterId" (randAlphaNum 32 | b64enc)
    "clusterSecret" (randBytes 32 | b64enc)
    "bootstrapTokenId" (b64enc $id)
    "bootstrapTokenSecret" (b64enc $secret)
    "bootstrapToken" (printf "%s.%s" $id $secret | b64enc) -}}
{{- end -}}
{{- $source := printf "%s-talos-secrets" .Release.Name -}}
{{- $env := list
  (dict "name" "TOKEN_ID" "valueFrom" (dict "secretKeyRef" (dict "name" $source "key" "bootstrapTokenId")))
  (dict "name" "TOKEN_SECRET" "valueFrom" (dict "secretKeyRef" (dict "name" $source "key" "bootstrapTokenSecret"))) -}}
{{- $pod := include "tenant.applyPod" (dict "root" . "env" $env "manifests" (.Files.Get "files/bootstrap-token.yaml")) -}}
apiVersion: v1
kind: Secret
metadata:
  name: {{ $source }}
data: {{ toJson $data }}
---
apiVersion: batch/v1
kind: Job
metadata:
  # A Job's template cannot change, so a new token or template needs a new name.
  name: {{ .Release.Name }}-bootstrap-token-{{ print $pod $data.bootstrapToken | sha256sum | trunc 6 }}
spec:
  backoffLimit: 10
  template:
    spec: {{- $pod | nindent 6 }}

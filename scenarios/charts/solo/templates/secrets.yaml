{{- $name := .Release.Name -}}
{{- $endpoint := required "endpoint must be set" .Values.endpoint -}}
{{- $held := (lookup "v1" "Secret" .Release.Namespace .Values.authority).data -}}
{{- if not $held -}}
  {{- fail (printf "there is no Secret %s: install the chart `authority` first" .Values.authority) -}}
{{- end -}}
{{- $ca := buildCustomCert (get $held "tls.crt") (get $held "tls.key") -}}

{{- $hosts := list (printf "%s-api.%s.svc" $name .Release.Namespace) -}}
{{- $serving := genSignedCertWithKey $name (list "127.0.0.1" $endpoint) $hosts 3650 $ca (genPrivateKey "ecdsa") -}}
{{- $password := randAlphaNum 48 -}}
{{- $admin := dict "token" $password -}}
{{- $outside := dict "server" (printf "https://%s:6443" $endpoint) "certificate-authority-data" (b64enc $ca.Cert) -}}
{{- $inside := dict "server" "https://127.0.0.1:8443" "certificate-authority-data" (b64enc $ca.Cert) -}}
{{- $secrets := dict
  "access" (dict "value" (include "solo.kubeconfig" (dict "cluster" $outside "user" $admin)))
  "join" (dict "id" (randAlphaNum 6 | lower) "secret" (randAlphaNum 16 | lower))
  "server" (dict
    "serving.crt" $serving.Cert
    "serving.key" $serving.Key
    "accounts.key" (genPrivateKey "ecdsa")
    "users.csv" (printf "%s,admin,admin,system:masters\n" $password)
    "controllers.conf" (include "solo.kubeconfig" (dict "cluster" $inside "user" $admin))) -}}

{{- range $suffix, $fresh := $secrets }}
{{- $secret := printf "%s-%s" $name $suffix }}
---
apiVersion: v1
kind: Secret
metadata:
  name: {{ $secret }}
{{- /* An upgrade keeps what the install made. */}}
{{- with (lookup "v1" "Secret" $.Release.Namespace $secret).data }}
data: {{ toJson . }}
{{- else }}
data:
  {{- range $key, $text := $fresh }}
  {{ $key }}: {{ b64enc $text | quote }}
  {{- end }}
{{- end }}
{{- end }}

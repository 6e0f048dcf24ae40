{{- $data := (lookup "v1" "Secret" .Release.Namespace .Release.Name).data -}}
{{- if not $data -}}
  {{- $ca := genCAWithKey .Release.Name 3650 (genPrivateKey "ecdsa") -}}
  {{- $data = dict "tls.crt" (b64enc $ca.Cert) "tls.key" (b64enc $ca.Key) -}}
{{- end -}}
apiVersion: v1
kind: Secret
metadata:
  name: {{ .Release.Name }}
type: kubernetes.io/tls
data: {{ toJson $data }}

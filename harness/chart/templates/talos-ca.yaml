{{- /* In Cozystack, cert-manager makes this Secret. Here Helm does, once: upgrades keep it. */ -}}
{{- $data := include "tenant.existing" (list . "talos-ca") | fromJson -}}
{{- if not $data -}}
  {{- $ca := genCAWithKey "talos" 3650 (genPrivateKey "ed25519") -}}
  {{- $data = dict "tls.crt" (b64enc $ca.Cert) "tls.key" (b64enc $ca.Key) -}}
{{- end -}}
apiVersion: v1
kind: Secret
metadata:
  name: {{ .Release.Name }}-talos-ca
data: {{ toJson $data }}

{{- /* Without Kamaji's operator, Helm makes these Secrets, once: upgrades keep them. */ -}}
{{- if not .Values.kamaji.enabled -}}
{{- $secrets := dict -}}
{{- range list "ca" "control-plane" "admin-kubeconfig" -}}
  {{- $_ := set $secrets . (include "tenant.existing" (list $ .) | fromJson) -}}
{{- end -}}

{{- if not $secrets.ca -}}
  {{- $days := 3650 -}}
  {{- $host := include "tenant.host" . -}}
  {{- $address := required "address must be set" .Values.address -}}
  {{- $ca := genCAWithKey "kubernetes" $days (genPrivateKey "ecdsa") -}}
  {{- $names := list "localhost" "kubernetes.default.svc" "kubernetes.default.svc.cluster.local" .Release.Name $host (printf "%s.cluster.local" $host) -}}
  {{- $octets := .Values.serviceSubnet | splitList "/" | first | splitList "." -}}
  {{- $clusterIP := last $octets | add1 | append (initial $octets) | join "." -}}
  {{- $serving := genSignedCertWithKey "kube-apiserver" (list "127.0.0.1" $address $clusterIP) $names $days $ca (genPrivateKey "ecdsa") -}}
  {{- $kubeletClient := genSignedCertWithKey "kube-apiserver-kubelet-client" nil nil $days $ca (genPrivateKey "ecdsa") -}}
  {{- /* Helm cannot put a group in a certificate, so the administrator has a static token. */ -}}
  {{- $admin := dict "token" (randAlphaNum 48) -}}

  {{- $controlPlane := dict
    "apiserver.crt" $serving.Cert "apiserver.key" $serving.Key
    "kubelet-client.crt" $kubeletClient.Cert "kubelet-client.key" $kubeletClient.Key
    "sa.key" (genPrivateKey "ecdsa")
    "tokens.csv" (printf "%s,admin,admin,system:masters\n" $admin.token) -}}
  {{- range list "kube-controller-manager" "kube-scheduler" -}}
    {{- $client := genSignedCertWithKey (printf "system:%s" .) nil nil $days $ca (genPrivateKey "ecdsa") -}}
    {{- $user := dict "client-certificate-data" (b64enc $client.Cert) "client-key-data" (b64enc $client.Key) -}}
    {{- $_ := set $controlPlane (printf "%s.conf" .) (include "tenant.kubeconfig" (dict "server" "https://127.0.0.1:6443" "ca" $ca.Cert "user" $user)) -}}
  {{- end -}}

  {{- $byAddress := include "tenant.kubeconfig" (dict "server" (printf "https://%s:6443" $address) "ca" $ca.Cert "user" $admin) -}}
  {{- $byName := include "tenant.kubeconfig" (dict "server" (printf "https://%s:6443" $host) "ca" $ca.Cert "user" $admin) -}}
  {{- $plain := dict
    "ca" (dict "ca.crt" $ca.Cert "ca.key" $ca.Key)
    "control-plane" $controlPlane
    "admin-kubeconfig" (dict "admin.conf" $byAddress "super-admin.conf" $byAddress "admin.svc" $byName "super-admin.svc" $byName) -}}
  {{- range $name, $files := $plain -}}
    {{- range $key, $text := $files -}}
      {{- $_ := set (get $secrets $name) $key (b64enc $text) -}}
    {{- end -}}
  {{- end -}}
{{- end -}}

{{- range $name, $data := $secrets }}
---
apiVersion: v1
kind: Secret
metadata:
  name: {{ $.Release.Name }}-{{ $name }}
data: {{ toJson $data }}
{{- end }}
{{- end }}

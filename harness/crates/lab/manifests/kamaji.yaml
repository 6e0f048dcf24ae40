{{- /* muster adds this template to Kamaji's chart, in place of cert-manager and kamaji-etcd. */ -}}
{{- $lab := .Values.muster -}}
{{- $endpoint := printf "%s:2481" $lab.etcdAddress -}}
{{- /* Kamaji signs a client certificate for each tenant, and can do that only with an RSA key. */ -}}
{{- $ca := genCA "kamaji" 3650 -}}
{{- $host := printf "%s.%s.svc" (include "kamaji.webhookServiceName" .) .Release.Namespace -}}
{{- $webhook := genSignedCertWithKey "kamaji" nil (list $host) 3650 $ca (genPrivateKey "ecdsa") -}}
{{- $etcd := genSignedCertWithKey "root" (list $lab.etcdAddress) nil 3650 $ca (genPrivateKey "ecdsa") -}}
apiVersion: v1
kind: Secret
metadata:
  name: {{ include "kamaji.webhookSecretName" . }}
data:
  ca.crt: {{ b64enc $ca.Cert }}
  tls.crt: {{ b64enc $webhook.Cert }}
  tls.key: {{ b64enc $webhook.Key }}
---
apiVersion: v1
kind: Secret
metadata: {name: tenant-datastore, namespace: kube-system}
data:
  ca.crt: {{ b64enc $ca.Cert }}
  ca.key: {{ b64enc $ca.Key }}
  tls.crt: {{ b64enc $etcd.Cert }}
  tls.key: {{ b64enc $etcd.Key }}
---
# The shared etcd, with a second port for the TLS that Kamaji requires.
apiVersion: v1
kind: Pod
metadata: {name: tenant-datastore, namespace: kube-system}
spec:
  nodeName: control-plane-1
  hostNetwork: true
  automountServiceAccountToken: false
  containers:
    - name: etcd
      image: {{ $lab.etcdImage }}
      env: [{name: GOMAXPROCS, value: "1"}]
      args:
        - --data-dir=/data
        - --listen-client-urls={{ $lab.plainUrl }},https://{{ $endpoint }}
        - --advertise-client-urls=https://{{ $endpoint }}
        - --listen-peer-urls=http://127.0.0.1:2480
        - --cert-file=/pki/tls.crt
        - --key-file=/pki/tls.key
        - --trusted-ca-file=/pki/ca.crt
        - --heartbeat-interval=1000
        - --election-timeout=5000
      volumeMounts: [{name: data, mountPath: /data}, {name: pki, mountPath: /pki, readOnly: true}]
  volumes: [{name: data, emptyDir: {}}, {name: pki, secret: {secretName: tenant-datastore}}]
---
apiVersion: kamaji.clastix.io/v1alpha1
kind: DataStore
metadata: {name: default}
spec:
  driver: etcd
  endpoints: [{{ quote $endpoint }}]
  tlsConfig:
    certificateAuthority:
      certificate: {secretReference: {namespace: kube-system, name: tenant-datastore, keyPath: ca.crt}}
      privateKey: {secretReference: {namespace: kube-system, name: tenant-datastore, keyPath: ca.key}}
    clientCertificate:
      certificate: {secretReference: {namespace: kube-system, name: tenant-datastore, keyPath: tls.crt}}
      privateKey: {secretReference: {namespace: kube-system, name: tenant-datastore, keyPath: tls.key}}

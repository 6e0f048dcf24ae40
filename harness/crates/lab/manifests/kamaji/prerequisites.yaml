apiVersion: v1
kind: Namespace
metadata: {name: kamaji-system}
---
# What cert-manager would make of the chart's Certificate.
apiVersion: v1
kind: Secret
metadata: {name: kamaji-webhook-server-cert, namespace: kamaji-system}
data: {ca.crt: "${CA_CERT}", tls.crt: "${WEBHOOK_CERT}", tls.key: "${WEBHOOK_KEY}"}
---
# Kamaji takes the CA's key, to issue a client certificate for each tenant.
apiVersion: v1
kind: Secret
metadata: {name: tenant-datastore, namespace: kube-system}
data:
  ca.crt: "${CA_CERT}"
  ca.key: "${CA_KEY}"
  server.crt: "${SERVER_CERT}"
  server.key: "${SERVER_KEY}"
  client.crt: "${CLIENT_CERT}"
  client.key: "${CLIENT_KEY}"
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
      image: registry.lab/etcd:v${ETCD_VERSION}
      env: [{name: GOMAXPROCS, value: "1"}]
      args:
        - --data-dir=/data
        - --listen-client-urls=http://0.0.0.0:2479,https://${ENDPOINT}
        - --advertise-client-urls=https://${ENDPOINT}
        - --listen-peer-urls=http://127.0.0.1:2480
        - --cert-file=/pki/server.crt
        - --key-file=/pki/server.key
        - --trusted-ca-file=/pki/ca.crt
        - --heartbeat-interval=1000
        - --election-timeout=5000
      volumeMounts: [{name: data, mountPath: /data}, {name: pki, mountPath: /pki, readOnly: true}]
  volumes: [{name: data, emptyDir: {}}, {name: pki, secret: {secretName: tenant-datastore}}]

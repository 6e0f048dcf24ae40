# The etcd that all tenants share. It is on the first control plane's own address, so that
# reaching it needs no service proxy, and it has no port on the host.
apiVersion: v1
kind: Pod
metadata:
  name: tenant-datastore
  namespace: kube-system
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
        - --listen-client-urls=http://0.0.0.0:2479
        - --advertise-client-urls=${DATASTORE}
        - --listen-peer-urls=http://127.0.0.1:2480
        - --heartbeat-interval=1000
        - --election-timeout=5000
      volumeMounts: [{name: data, mountPath: /data}]
  volumes: [{name: data, emptyDir: {}}]

apiVersion: v1
kind: Pod
metadata: {name: etcd, namespace: kube-system}
spec:
  hostNetwork: true
  priorityClassName: system-node-critical
  containers:
    - name: etcd
      image: registry.lab/etcd:v${ETCD_VERSION}
      env: [{name: GOMAXPROCS, value: "1"}]
      args:
        - --name=${NAME}
        - --data-dir=/data
        - --listen-client-urls=http://127.0.0.1:2379
        - --advertise-client-urls=http://127.0.0.1:2379
        - --listen-peer-urls=http://${ADDRESS}:2380
        - --initial-advertise-peer-urls=http://${ADDRESS}:2380
        - --initial-cluster=${ETCD_PEERS}
        # An emulated member can stall for seconds.
        - --heartbeat-interval=1000
        - --election-timeout=5000
      volumeMounts: [{name: data, mountPath: /data}]
  volumes: [{name: data, hostPath: {path: /var/lib/etcd, type: DirectoryOrCreate}}]

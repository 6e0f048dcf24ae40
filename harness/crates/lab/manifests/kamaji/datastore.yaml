apiVersion: kamaji.clastix.io/v1alpha1
kind: DataStore
metadata: {name: default}
spec:
  driver: etcd
  endpoints: ["${ENDPOINT}"]
  tlsConfig:
    certificateAuthority:
      certificate: {secretReference: {namespace: kube-system, name: tenant-datastore, keyPath: ca.crt}}
      privateKey: {secretReference: {namespace: kube-system, name: tenant-datastore, keyPath: ca.key}}
    clientCertificate:
      certificate: {secretReference: {namespace: kube-system, name: tenant-datastore, keyPath: client.crt}}
      privateKey: {secretReference: {namespace: kube-system, name: tenant-datastore, keyPath: client.key}}

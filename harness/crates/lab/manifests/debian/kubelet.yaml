apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
authentication:
  x509: {clientCAFile: /etc/kubernetes/pki/ca.crt}
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
cgroupDriver: cgroupfs
staticPodPath: /etc/kubernetes/manifests
rotateCertificates: true
clusterDNS: [${CLUSTER_DNS}]
clusterDomain: cluster.local
# The gateway polls the health endpoint.
healthzBindAddress: 0.0.0.0
# The guest has no iptables.
makeIPTablesUtilChains: false
serializeImagePulls: false

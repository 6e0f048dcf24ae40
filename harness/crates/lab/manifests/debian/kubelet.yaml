apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
authentication:
  x509: {clientCAFile: /etc/kubernetes/pki/ca.crt}
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
cgroupDriver: cgroupfs
staticPodPath: /etc/kubernetes/manifests
rotateCertificates: true
# The gateway is the lab's only resolver, and polls the health endpoint.
clusterDNS: [10.5.0.1]
clusterDomain: cluster.local
healthzBindAddress: 0.0.0.0
# The guest has no iptables.
makeIPTablesUtilChains: false
serializeImagePulls: false

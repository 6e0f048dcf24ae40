# A worker of a hosted control plane, with the settings that Cozystack gives its own: the
# authorities without their keys, the endpoint by its Service name, and no KubePrism or discovery.
version: v1alpha1
machine:
  type: worker
  token: ${MACHINE_TOKEN}
  ca: {crt: "${MACHINE_CA}"}
  network:
    nameservers: ["${GATEWAY}"]
    extraHostEntries: [{ip: "${ADDRESS}", aliases: ["${HOST}", "${HOST}.cluster.local"]}]
  kubelet:
    image: ghcr.io/siderolabs/kubelet:v${KUBERNETES_VERSION}
  install: {disk: /dev/vda, image: "${INSTALLER}"}
  features:
    rbac: true
    kubePrism: {enabled: false}
cluster:
  id: ${CLUSTER_ID}
  secret: ${CLUSTER_SECRET}
  clusterName: tenant
  controlPlane: {endpoint: "https://${HOST}:6443"}
  ca: {crt: "${CLUSTER_CA}"}
  network:
    dnsDomain: cluster.local
    podSubnets: [10.243.0.0/16]
    serviceSubnets: [10.95.0.0/16]
  discovery:
    enabled: true
    registries: {kubernetes: {disabled: true}, service: {disabled: true}}

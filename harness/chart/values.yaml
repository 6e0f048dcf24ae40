registry: registry.lab
kubernetesVersion: v1.34.3

# Where workers reach this control plane: the address of its LoadBalancer Service.
address: ""
# The shared etcd. Each tenant keeps its keys under its own prefix.
datastore: ""
# Receives the API server's audit events for joining nodes; none when empty.
auditWebhook: ""

podSubnet: 10.243.0.0/16
serviceSubnet: 10.95.0.0/16

workers:
  # Left out by default, so that an upgrade keeps the size that the pool was scaled to.
  replicas: null

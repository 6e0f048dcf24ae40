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

controlPlane:
  # More labels for the Deployment to select its pod by. Kubernetes refuses a change to them.
  selector: {}

# `tenant.stack: kamaji` sets these.
kamaji:
  # Renders a TenantControlPlane in place of the Deployment, its Service and its certificates.
  enabled: false
  # Stretches its probes and leases, and trims its start, as an emulated node needs.
  emulated: false

# `stack: cluster-api` sets these.
clusterApi:
  # Renders a Cluster and a MachineDeployment in place of the worker pool.
  enabled: false

token:
  # The Job that writes the bootstrap token into the tenant:
  #   ordinary   a resource like the others
  #   post-hook  a post-install,post-upgrade hook
  #   pre-hook   a pre-install,pre-upgrade hook
  #   with-rbac  none of its own: the Job that adds the join RBAC writes the token too
  job: ordinary
  # Another number makes a new token, and rolls the pool.
  revision: 1
  memoryLimit: null

workers:
  # Left out by default, so that an upgrade keeps the size that the pool was scaled to.
  replicas: null
  healthCheck:
    # A machine that has no Node after this long is replaced. Off by default.
    startupTimeout: null
    maxUnhealthy: 50%
  scaler:
    # Up to this many machines are added for pods that have no node. Off by default.
    maxReplicas: null
    provisionTimeout: 15m

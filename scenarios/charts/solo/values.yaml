images:
  registry: ""
  kubernetes: ""
  etcd: ""

# The address at which nodes reach the API server, on port 6443.
endpoint: ""
# Receives the audit events of joining nodes.
auditUrl: ""
# The Secret that the chart `authority` made.
authority: authority

# The group that the bootstrap token is in.
tokenGroup: system:bootstrappers:solo

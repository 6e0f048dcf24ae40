# Keeps what shows a node's join: its first requests, its refusals and its acceptance.
apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules:
  - level: None
    nonResourceURLs: ["/healthz*", "/livez*", "/readyz*"]
  - level: Metadata
    userGroups: ["system:nodes"]
    verbs: [create, list]
    resources: [{group: "", resources: [nodes]}, {group: certificates.k8s.io}]
  - level: Metadata
    userGroups: ["system:bootstrappers"]
  - level: None
    userGroups: ["system:authenticated"]
  # Anonymous requests, and those whose credentials were refused and so have no user.
  - level: Metadata

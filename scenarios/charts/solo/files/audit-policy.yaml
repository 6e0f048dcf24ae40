# Keeps the requests of a node that has no certificate yet, accepted or not.
apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules:
  - {level: None, nonResourceURLs: ["/healthz*", "/livez*", "/readyz*"]}
  - {level: Metadata, userGroups: ["system:bootstrappers"]}
  - {level: Metadata, userGroups: ["system:nodes"], verbs: [list], resources: [{group: "", resources: [nodes]}]}
  - {level: None, userGroups: ["system:authenticated"]}
  - {level: Metadata}

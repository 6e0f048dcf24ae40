# yaml-language-server: $schema=schema.json
name: cluster-api-missing-template
about: The workers' TalosConfigTemplate is missing, so Cluster API makes no Machine.
tags: [cluster-api, slow]
tenant: {stack: cluster-api}
steps:
  - delete: {apiVersion: bootstrap.cluster.x-k8s.io/v1alpha3, kind: TalosConfigTemplate, name: tenant-workers-1, cluster: management}
  - helm: {values: {workers: {replicas: 1}}, wait: hookOnly}
  - expect: {stuck: booted, cause: machine-not-provisioned, shows: TalosConfigTemplate does not exist, within: 5s}

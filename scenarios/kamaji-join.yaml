# yaml-language-server: $schema=schema.json
name: kamaji-join
about: A worker joins a TenantControlPlane of the real Kamaji operator.
tags: [kamaji, slow]
tenant: {stack: kamaji}
steps:
  - start: workers
  - expect: {reach: registered, within: 90s}
  - expect: {reach: ready, within: 30s}
  - expect:
      object: {apiVersion: kamaji.clastix.io/v1alpha1, kind: TenantControlPlane, name: tenant, cluster: management}
      has: {status: {kubernetesResources: {version: {status: Ready}}}}
      within: 10s

# yaml-language-server: $schema=schema.json
name: own-chart
about: A worker joins a tenant that another chart makes, once its token and its RBAC are back.
tags: [charts, slow]
from: management
tenant:
  chart: charts/solo
  release: solo
  namespace: hosted
  values:
    endpoint: ${lab.address}
    auditUrl: ${lab.auditWebhook}
    images:
      registry: ${lab.registry}
      kubernetes: ${lab.kubernetesVersion}
      etcd: ${lab.etcdVersion}
  kubeconfig: {secret: solo-access, key: value}
  ca: {secret: authority, key: tls.crt}
  token: {secret: solo-join, idKey: id, secretKey: secret}
  apiServer: {selector: {app.kubernetes.io/instance: solo}, port: 8443, service: solo-api}
steps:
  - helm: {chart: charts/authority, release: authority, namespace: hosted, cluster: management}
  - start: tenant
  - inject: {fault: bootstrap-token-missing}
  - inject: {fault: approval-rbac-missing}
  - start: workers
  - expect: {stuck: authenticated, cause: bootstrap-token-missing, within: 90s}
  - heal: bootstrap-token-missing
  - expect: {stuck: csr-approved, cause: approval-rbac-missing, within: 90s}
  - heal: all
  - expect: {reach: ready, within: 2m}

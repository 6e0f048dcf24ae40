name: which-releases
about: Does a worker join each release of the chart?
matrix:
  version: [v1.0.0, v1.1.0]
from: management
tenant:
  chart: charts/solo
  git: &release {repository: repository, ref: $version}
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
  - helm: {chart: charts/authority, git: *release, release: authority, namespace: hosted, cluster: management}
  - start: tenant
  - start: workers
  - expect: {reach: ready, within: 2m}

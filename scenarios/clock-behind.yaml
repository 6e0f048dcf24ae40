# yaml-language-server: $schema=schema.json
name: clock-behind
about: The worker's clock is behind, so the API server's certificate is not valid yet.
source: https://github.com/kubernetes-retired/cluster-api-bootstrap-provider-kubeadm/issues/158
tags: [field, slow]
steps:
  # A year, as the lab may come from a snapshot whose certificates are months old.
  - inject: {fault: clock-skew, by: -8760h}
  - start: workers
  - expect: {stuck: api-reached, cause: clock-skew, within: 90s}
  - heal: all
  - expect: {reach: registered, within: 90s}

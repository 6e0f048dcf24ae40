# yaml-language-server: $schema=schema.json
name: api-port-blocked
about: A firewall rejects the worker's connections to port 6443.
source: https://github.com/kubernetes/kubeadm/issues/725
tags: [field, slow]
steps:
  - inject: {fault: port-refused, port: 6443}
  - start: workers
  - expect: {stuck: api-reached, cause: endpoint-blocked, within: 90s}
  - heal: all
  - expect: {reach: registered, within: 2m}

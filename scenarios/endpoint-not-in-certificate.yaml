# yaml-language-server: $schema=schema.json
name: endpoint-not-in-certificate
about: The worker joins by a name that the API server's certificate lacks.
source: https://github.com/kubernetes/kubernetes/issues/58921
tags: [field, slow]
steps:
  - inject: {fault: endpoint-not-in-certificate}
  - start: workers
  - expect: {stuck: api-reached, cause: endpoint-not-in-certificate, within: 90s}
  - heal: all
  - expect: {reach: registered, within: 2m}

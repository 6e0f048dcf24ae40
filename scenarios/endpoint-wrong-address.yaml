# yaml-language-server: $schema=schema.json
name: endpoint-wrong-address
about: The worker's endpoint is an address at which there is nothing.
source: https://github.com/k0sproject/k0smotron/issues/84
tags: [field, slow]
steps:
  - inject: {fault: endpoint-wrong-address}
  - start: workers
  - expect: {stuck: api-reached, cause: endpoint-wrong-address, within: 90s}
  - heal: all
  - expect: {reach: registered, within: 2m}

# yaml-language-server: $schema=schema.json
name: endpoint-name-unknown
about: The worker's endpoint is a short name that its resolver does not know.
source: https://github.com/cozystack/cozystack/issues/2372
tags: [field, slow]
steps:
  - inject: {fault: endpoint-name-unknown}
  - start: workers
  - expect: {stuck: api-reached, cause: endpoint-name-unknown, within: 90s}
  - heal: all
  - expect: {reach: registered, within: 2m}

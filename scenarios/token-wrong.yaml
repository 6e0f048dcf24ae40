# yaml-language-server: $schema=schema.json
name: token-wrong
about: The cluster's token has the worker's id, and another secret.
tags: [field, slow]
steps:
  - inject: {fault: bootstrap-token-wrong}
  - start: workers
  - expect: {stuck: authenticated, cause: bootstrap-token-wrong, within: 90s}
  - heal: all
  - expect: {reach: registered, within: 2m}

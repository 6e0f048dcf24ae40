# yaml-language-server: $schema=schema.json
name: token-expired
about: The bootstrap token runs out before the worker has booted.
source: https://github.com/kubernetes-sigs/cluster-api/issues/2770
tags: [field, slow]
steps:
  - inject: {fault: bootstrap-token-expired}
  - start: workers
  - expect: {stuck: authenticated, cause: bootstrap-token-expired, within: 90s}
  - heal: all
  - expect: {reach: registered, within: 2m}

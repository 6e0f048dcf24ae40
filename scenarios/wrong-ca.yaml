# yaml-language-server: $schema=schema.json
name: wrong-ca
about: The worker's configuration was made with another authority.
source: https://github.com/devantler-tech/ksail/issues/4584
tags: [field, slow]
steps:
  - inject: {fault: wrong-ca}
  - start: workers
  - expect: {stuck: api-reached, cause: wrong-ca, within: 90s}
  - heal: all
  - expect: {reach: registered, within: 2m}

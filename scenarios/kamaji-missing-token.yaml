# yaml-language-server: $schema=schema.json
name: kamaji-missing-token
about: Kamaji makes no bootstrap token, so without the chart's a worker is refused.
source: https://github.com/cozystack/cozystack/issues/4539
tags: [incident, kamaji, slow]
tenant: {stack: kamaji}
steps:
  - inject: {fault: bootstrap-token-missing}
  - start: workers
  - expect: {stuck: authenticated, cause: bootstrap-token-missing, within: 90s}
  - heal: all
  - expect: {reach: registered, within: 90s}

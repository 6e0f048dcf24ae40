# yaml-language-server: $schema=schema.json
name: controller-manager-down
about: The controller manager keeps crashing, so CSRs stay Pending.
source: https://github.com/cozystack/cozystack/issues/2863
tags: [field, slow]
steps:
  - inject: {fault: controller-manager-down}
  - start: workers
  - expect: {stuck: csr-approved, cause: controller-manager-down, within: 90s}
  - heal: all
  - expect: {reach: registered, within: 3m}

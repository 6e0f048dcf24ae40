# yaml-language-server: $schema=schema.json
name: hook-never-reached
about: An upgrade keeps failing for another reason, so its token hook never runs.
source: https://github.com/cozystack/cozystack/issues/3875
tags: [incident, slow]
steps:
  # Kubernetes refuses to change a Deployment's selector.
  - helm:
      values: {token: {job: post-hook, revision: 2}, controlPlane: {selector: {tier: control-plane}}}
      retries: 2
      outcome: failed
  - start: workers
  - expect:
      stuck: authenticated
      cause: hook-never-reached
      shows: [3 failures in a row, field is immutable]
      within: 90s
  # An ordinary Job runs although the release still fails.
  - helm: {values: {token: {job: ordinary}}, outcome: failed}
  - expect: {reach: registered, within: 90s}

# yaml-language-server: $schema=schema.json
name: token-rotated
about: The token is changed at its source, and the Job that delivers it is not run again.
source: https://github.com/cozystack/cozystack/issues/3875
tags: [incident, slow]
steps:
  - apply:
      cluster: management
      manifest:
        apiVersion: v1
        kind: Secret
        metadata: {name: tenant-talos-secrets, namespace: default}
        stringData:
          bootstrapToken: second.0123456789abcdef
          bootstrapTokenId: second
          bootstrapTokenSecret: 0123456789abcdef
  - start: workers
  - expect: {stuck: authenticated, cause: bootstrap-token-rotated, within: 90s}
  # The Job is named after its token, so any upgrade makes a new one.
  - helm: {wait: hookOnly}
  - expect: {reach: registered, within: 90s}

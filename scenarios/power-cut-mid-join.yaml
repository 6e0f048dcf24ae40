# yaml-language-server: $schema=schema.json
name: power-cut-mid-join
about: A worker loses power after its certificate is issued and before it registers.
tags: [survival, slow]
steps:
  # It keeps the certificate on its way until the cut has come.
  - inject: {fault: delay, by: 200ms}
  - start: workers
  - inject: {fault: power-cut, at: csr-issued}
  - expect: {stuck: registered, within: 1s}
  - heal: all
  - expect: {reach: ready, within: 2m}

# yaml-language-server: $schema=schema.json
name: flux-missing-token
about: Flux reports a healthy release, and the tenant lacks the token that its workers present.
source: https://github.com/cozystack/cozystack/issues/4539
tags: [incident, flux, slow]
tenant: {stack: flux}
steps:
  - inject: {fault: bootstrap-token-missing}
  - start: workers
  - expect: {stuck: authenticated, cause: bootstrap-token-missing, within: 90s}
  - expect:
      object: {apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, name: tenant, cluster: management}
      has: {status: {conditions: [{type: Ready, status: "True"}]}}
      within: 5s
  - heal: all
  - expect: {reach: registered, within: 90s}

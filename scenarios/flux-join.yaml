# yaml-language-server: $schema=schema.json
name: flux-join
about: Real Flux installs the tenant, and upgrades it to one worker, which it waits for.
tags: [flux, slow]
tenant: {stack: flux}
steps:
  - helm: {values: {workers: {replicas: 1}}, wait: watcher, timeout: 3m}
  - expect: {reach: ready, within: 10s}
  - expect:
      object: {apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, name: tenant, cluster: management}
      has: {status: {history: [{version: 2, status: deployed}]}}
      within: 5s

# yaml-language-server: $schema=schema.json
name: flux-autoscaler-backoff
about: After a scale-up has timed out, the real cluster autoscaler stays at zero although the token is back.
source: https://github.com/cozystack/cozystack/issues/4539
tags: [incident, flux, slow]
tenant: {stack: flux}
steps:
  - when: {guest: debian}
    helm: {values: {workers: {scaler: {maxReplicas: 1, provisionTimeout: 90s}}}}
  - when: {guest: talos}
    helm: {values: {workers: {scaler: {maxReplicas: 1, provisionTimeout: 4m}}}}
  - inject: {fault: bootstrap-token-missing}
  - apply:
      manifest:
        apiVersion: v1
        kind: Pod
        metadata: {name: web}
        spec: {containers: [{name: web, image: registry.lab/busybox, command: [httpd, -f]}]}
  - expect: {stuck: authenticated, cause: bootstrap-token-missing, within: 2m}
  - expect: {pool: {replicas: 0}, within: 2m}
  - heal: all
  # The short timeout has done its work, and must not race the healthy join.
  - helm: {values: {workers: {scaler: {provisionTimeout: 15m}}}}
  - expect: {stuck: booted, cause: scaler-backoff, shows: ["pods pending: 1", the cluster autoscaler reports], within: 60s}
  - restart: scaler
  - expect: {reach: ready, within: 3m}
  - expect: {running: {name: web}, within: 60s}

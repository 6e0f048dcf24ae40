# yaml-language-server: $schema=schema.json
name: scale-up-backoff
about: After a scale-up has timed out, the pool stays at zero although the token is back.
source: https://github.com/cozystack/cozystack/issues/4539
tags: [incident, slow]
steps:
  - when: {guest: debian}
    helm: {values: {workers: {scaler: {maxReplicas: 1, provisionTimeout: 35s}}}}
  - when: {guest: talos}
    helm: {values: {workers: {scaler: {maxReplicas: 1, provisionTimeout: 75s}}}}
  - inject: {fault: bootstrap-token-missing}
  - apply:
      manifest:
        apiVersion: v1
        kind: Pod
        metadata: {name: web}
        spec: {containers: [{name: web, image: registry.lab/busybox, command: [httpd, -f]}]}
  - expect: {stuck: authenticated, cause: bootstrap-token-missing, within: 90s}
  - expect: {pool: {replicas: 0}, within: 90s}
  - heal: all
  # The short timeout has done its work, and must not race the healthy join.
  - helm: {values: {workers: {scaler: {provisionTimeout: 15m}}}}
  - expect: {stuck: booted, cause: scaler-backoff, shows: "pods pending: 1", within: 30s}
  - restart: scaler
  - expect: {reach: ready, within: 2m}
  - expect: {running: {name: web}, within: 60s}

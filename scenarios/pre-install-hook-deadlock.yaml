# yaml-language-server: $schema=schema.json
name: pre-install-hook-deadlock
about: As a pre-install hook, the token Job waits for a tenant that comes after it.
source: https://github.com/cozystack/cozystack/issues/3875
tags: [incident, slow]
from: management
steps:
  # The retry is an upgrade, whose own hook finds as little.
  - helm:
      values: {token: {job: pre-hook}, workers: {replicas: 1}}
      timeout: 8s
      retries: 1
      outcome: failed
  - expect:
      stuck: booted
      cause: pre-hook-deadlock
      shows: [2 failures in a row, pre-upgrade hooks failed, tenant-admin-kubeconfig]
      within: 30s
  - helm: {values: {token: {job: ordinary}}, timeout: 5m}
  - expect: {reach: ready, within: 10s}

# yaml-language-server: $schema=schema.json
name: hook-deadlock
about: Helm waits for workers, whose token comes from a hook that runs after the wait.
source: https://github.com/cozystack/cozystack/issues/3875
tags: [core, incident]
from: management
steps:
  - helm:
      values: {token: {job: post-hook}, workers: {replicas: 1}}
      wait: watcher
      timeout: 60s
      outcome: failed
  - expect:
      stuck: authenticated
      cause: hook-deadlock
      shows: ["system:anonymous", no such Job exists, "cycle: Helm waits for the pool"]
      within: 4m
  - helm: {values: {token: {job: ordinary}}, wait: watcher, timeout: 3m}
  - expect: {reach: ready, within: 10s}

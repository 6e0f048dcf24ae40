# yaml-language-server: $schema=schema.json
name: hook-backport-matrix
about: An upgrade to a chart with or without the fix, under each of Helm's waits.
source: https://github.com/cozystack/cozystack/issues/4539
tags: [incident, slow]
matrix:
  job: [post-hook, ordinary]
  wait: [watcher, legacy, hookOnly]
tenant: {values: {token: {job: with-rbac}}}
steps:
  - start: workers
  - expect: {reach: ready, within: 2m}

  # Only the watcher waits for a custom resource such as the pool.
  - when: &deadlock {job: post-hook, wait: watcher}
    helm: {values: &upgrade {token: {job: $job, revision: 2}}, wait: $wait, timeout: 20s, outcome: failed}
  - when: *deadlock
    expect: {stuck: authenticated, cause: hook-deadlock, within: 90s}
  - when: *deadlock
    helm: {values: {token: {job: ordinary}}, wait: $wait, timeout: 3m}

  - unless: *deadlock
    helm: {values: *upgrade, wait: $wait, timeout: 3m}

  - expect: {pool: {replaced: 1}, within: 10s}
  - expect: {reach: ready, within: 2m}

# yaml-language-server: $schema=schema.json
name: health-check-remediation
about: The pool replaces one late worker of two, and leaves two of two alone.
source: https://github.com/cozystack/cozystack/issues/4539
tags: [incident, slow]
matrix:
  late: [one, both]
workers: {count: 2}
steps:
  - when: {guest: debian}
    helm: {values: {workers: {healthCheck: {startupTimeout: 35s}}}}
  - when: {guest: talos}
    helm: {values: {workers: {healthCheck: {startupTimeout: 75s}}}}

  - when: {late: one, guest: talos}
    inject: {fault: undersized-disk, size: 3GiB, nodes: worker-2}
  - when: {late: one, guest: debian}
    inject: {fault: undersized-disk, size: 4MiB, nodes: worker-2}
  - when: {late: both}
    inject: {fault: bootstrap-token-missing}
  - start: workers

  # A host with few cores boots the second worker only after the first.
  - when: {late: one}
    expect: {reach: ready, nodes: worker-1, within: 2m}
  - when: {late: both}
    expect: {stuck: authenticated, cause: bootstrap-token-missing, nodes: worker-1, within: 90s}

  - when: {late: one}
    expect: {stuck: storage-ready, cause: undersized-disk, nodes: worker-2, within: 90s}
  - when: {late: one}
    expect: {pool: {replicas: 2, ready: 1, replaced: 1}, within: 2m}

  - when: {late: both}
    expect: {pool: {replicas: 2, overdue: 2, replaced: 0}, within: 2m}
  - when: {late: both}
    expect: {stuck: authenticated, cause: bootstrap-token-missing, shows: TooManyUnhealthy, within: 90s}
  - when: {late: both}
    expect: {pool: {overdue: 2, replaced: 0}, within: 1s}

  - heal: all
  # The short timeout has done its work, and must not race the healthy joins.
  - helm: {values: {workers: {healthCheck: {startupTimeout: 10m}}}, wait: hookOnly}
  - expect: {reach: ready, within: 2m}

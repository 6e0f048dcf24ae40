# yaml-language-server: $schema=schema.json
name: broken-neighbour
about: A worker joins a healthy tenant beside a second one whose API server has no datastore.
tags: [survival, slow]
steps:
  # Nothing listens there, so this API server keeps restarting and its token Job never ends.
  - helm:
      chart: built-in
      release: neighbour
      cluster: management
      values: {datastore: "http://127.0.0.1:1"}
      timeout: 15s
      outcome: failed
  - start: workers
  - expect: {reach: registered, within: 90s}
  - expect: {reach: ready, within: 30s}
  - expect: {pool: {replicas: 1, ready: 1}, within: 10s}

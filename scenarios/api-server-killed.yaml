# yaml-language-server: $schema=schema.json
name: api-server-killed
about: The tenant's API server is killed while a worker waits for its certificate.
tags: [survival, slow]
steps:
  - start: workers
  # It holds the worker in mid-join for the moment that the kill takes.
  - inject: {fault: partition, at: csr-created}
  - inject: {fault: api-server-killed}
  - heal: all
  - expect: {reach: ready, within: 4m}

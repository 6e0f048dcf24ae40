# yaml-language-server: $schema=schema.json
name: disk-errors
about: Every read and write of the worker's disk fails.
tags: [field, slow]
steps:
  - inject: {fault: disk-errors}
  - start: workers
  - expect: {stuck: storage-ready, cause: disk-io-errors, within: 90s}
  - heal: all
  - expect: {reach: registered, within: 90s}

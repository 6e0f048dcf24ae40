# yaml-language-server: $schema=schema.json
name: duplicate-name
about: Two workers have one name, so the second never gets a Node of its own.
tags: [field, slow]
workers: {count: 2}
steps:
  - inject: {fault: duplicate-name, nodes: worker-2, of: worker-1}
  - start: workers
  - expect: {stuck: registered, nodes: worker-2, cause: node-name-taken, within: 2m}
  - heal: all
  - expect: {reach: ready, within: 2m}

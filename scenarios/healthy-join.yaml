# yaml-language-server: $schema=schema.json
name: healthy-join
about: A worker joins a healthy tenant by bootstrap token and becomes Ready.
tags: [core]
steps:
  - start: workers
  - expect: {reach: registered, within: 90s}
  - expect: {reach: ready, within: 30s}

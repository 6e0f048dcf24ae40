# yaml-language-server: $schema=schema.json
name: installer-image-missing
about: The configuration names an installer that the registry does not have.
tags: [lifecycle, slow]
from: management
workers: {join: management, boot: iso}
steps:
  - inject: {fault: installer-image-missing}
  - start: workers
  - expect: {stuck: storage-ready, cause: image-not-found, shows: "installer:v0", within: 90s}
  - heal: all
  - expect: {reach: storage-ready, within: 3m}

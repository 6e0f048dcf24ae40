# yaml-language-server: $schema=schema.json
name: install-disk-missing
about: The configuration names /dev/sda, as talosctl does by default, and the VM's disk is /dev/vda.
tags: [lifecycle, slow]
from: management
workers: {join: management, boot: iso}
steps:
  - inject: {fault: install-disk-missing}
  - start: workers
  - expect: {stuck: storage-ready, cause: install-disk-missing, shows: /dev/sda, within: 90s}
  - heal: all
  - expect: {reach: storage-ready, within: 3m}

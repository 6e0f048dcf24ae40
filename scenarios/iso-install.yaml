# yaml-language-server: $schema=schema.json
name: iso-install
about: A worker with a blank disk starts from the ISO, installs Talos, and joins from its disk.
tags: [lifecycle, slow]
from: management
workers: {join: management, boot: iso}
steps:
  - start: workers
  - expect: {reach: ready, within: 3m}
  # Only a power cycle goes through the boot loader that was installed.
  - inject: {fault: power-cut}
  - heal: all
  - expect: {reach: ready, within: 2m}

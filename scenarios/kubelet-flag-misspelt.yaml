# yaml-language-server: $schema=schema.json
name: kubelet-flag-misspelt
about: The kubelet is given a flag that it does not have, and keeps exiting.
source: https://github.com/siderolabs/talos/issues/7977
tags: [field, slow]
steps:
  - inject: {fault: bad-kubelet-flag, flag: rotate-server-certificate, value: "true"}
  - start: workers
  - expect: {stuck: kubelet-started, cause: kubelet-flag-unknown, within: 90s}
  - heal: all
  - expect: {reach: registered, within: 90s}

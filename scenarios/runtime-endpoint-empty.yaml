# yaml-language-server: $schema=schema.json
name: runtime-endpoint-empty
about: The kubelet is not told where its container runtime is.
source: https://github.com/siderolabs/talos/issues/7648
tags: [field, slow]
steps:
  # In the report an older kubelet had no default for it. Today's has, so the flag empties it.
  - inject: {fault: bad-kubelet-flag, flag: container-runtime-endpoint, value: ""}
  - start: workers
  - expect: {stuck: kubelet-started, cause: kubelet-config-invalid, within: 90s}
  - heal: all
  - expect: {reach: registered, within: 90s}

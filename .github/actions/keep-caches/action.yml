name: Keep caches
description: Saves the build and the downloads of a job that failed, which actions/cache would not
runs:
  using: composite
  # Under other keys, as they may be incomplete and a key can be written only once. The paths must
  # be those of set-up.
  steps:
    - uses: actions/cache/save@v5
      with:
        path: |
          ~/.cargo/registry
          target/debug/.fingerprint
          target/debug/build
          target/debug/deps
        key: ${{ env.BUILD_KEY }}-failed
    - uses: actions/cache/save@v5
      with:
        path: |
          ~/.cache/muster/downloads
          ~/.cache/muster/guests
          ~/.cache/muster/registry
          ~/.cache/muster/tools
        key: ${{ env.DOWNLOADS_KEY }}-failed

name: Set up
description: Readies a hosted Ubuntu runner for muster, and restores the build and the downloads
inputs:
  downloads:
    description: Tells apart jobs that download different things
    required: true
runs:
  using: composite
  steps:
    - run: ci/prepare-runner
      shell: bash
    - run: printf '%s\n' "BUILD_KEY=$BUILD" "DOWNLOADS_KEY=$DOWNLOADS" >>"$GITHUB_ENV"
      shell: bash
      env:
        BUILD: build-${{ github.job }}-${{ hashFiles('Cargo.lock', 'Cargo.toml') }}
        DOWNLOADS: downloads-${{ inputs.downloads }}-${{ hashFiles('images/*-packages.json', 'images/src/kubernetes.rs', 'images/src/tool/package.rs', 'images/src/talos/version.rs') }}
    - uses: actions/cache@v5
      with:
        path: |
          ~/.cargo/registry
          target/debug/.fingerprint
          target/debug/build
          target/debug/deps
        key: ${{ env.BUILD_KEY }}
        restore-keys: ${{ env.BUILD_KEY }}-failed
    # Snapshots stay out: they hold a lab's credentials, and Talos's last only hours.
    - uses: actions/cache@v5
      with:
        path: |
          ~/.cache/muster/downloads
          ~/.cache/muster/guests
          ~/.cache/muster/registry
          ~/.cache/muster/tools
        key: ${{ env.DOWNLOADS_KEY }}
        restore-keys: ${{ env.DOWNLOADS_KEY }}-failed

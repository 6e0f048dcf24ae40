name: Pull request

on:
  pull_request:
  # A pull request can restore only its own caches and those of the default branch.
  push:
    branches: [main]

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  checks:
    runs-on: ubuntu-24.04
    timeout-minutes: 100
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: ./.github/actions/set-up
        with:
          downloads: debian
      - run: .ci/run
        timeout-minutes: 90
      - if: always()
        uses: actions/upload-artifact@v7
        with:
          name: evidence-checks
          path: target/tmp/catalogue
          retention-days: 7
          overwrite: true

  core:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: ./.github/actions/set-up
        with:
          downloads: talos
      - run: cargo xtask e2e --tag core --guest talos --accel kvm --deadline 40m --out target/out
      - if: always()
        uses: actions/upload-artifact@v7
        with:
          name: evidence-core
          path: target/out
          retention-days: 7
          overwrite: true

  # `muster diagnose` is released for macOS, where a call that only Linux has would break the build.
  macos:
    runs-on: macos-15
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - run: ci/install-rust
      - run: cargo check --package muster --locked

name: Node joins

on:
  pull_request:
  push:
    branches: [main]
  schedule:
    - cron: "23 3 * * *"

permissions:
  contents: read

jobs:
  muster:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      # Replace OWNER with the account that has muster, and main with a commit of it.
      - uses: OWNER/muster/ci/action@main
        with:
          scenarios: |
            healthy-join
            tests/muster
          arguments: --guest talos --accel kvm --deadline 60m

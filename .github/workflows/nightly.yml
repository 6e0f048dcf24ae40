name: Nightly

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  catalogue:
    name: Talos ${{ matrix.talos }}, shard ${{ matrix.shard }}
    runs-on: ubuntu-24.04
    timeout-minutes: 200
    permissions:
      contents: read
      actions: read # for the last good night's timings
    strategy:
      fail-fast: false
      matrix:
        talos: ["1.9", "1.10", "1.11", "1.12", "1.13"]
        shard: [1, 2, 3]
    env:
      TALOS: ${{ matrix.talos }}
      SHARD: ${{ matrix.shard }}/3
      TIMINGS: timings-${{ matrix.talos }}-${{ matrix.shard }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: ./.github/actions/set-up
        with:
          downloads: talos-${{ matrix.talos }}
      - run: cargo xtask nightly "$TALOS" "$SHARD" target/night/runs
        timeout-minutes: 180
      - if: always()
        run: ci/merge-night target/night
      - if: ${{ !cancelled() }}
        run: ci/compare-night target/night "$TIMINGS"
        env:
          GH_TOKEN: ${{ github.token }}
      - if: always()
        uses: actions/upload-artifact@v7
        with:
          name: evidence-${{ matrix.talos }}-${{ matrix.shard }}
          path: target/night
          retention-days: 14
          overwrite: true
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ env.TIMINGS }}
          path: target/night/report.json
          overwrite: true

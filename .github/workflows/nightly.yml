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
      actions: read # for the timings of earlier nights
    strategy:
      fail-fast: false
      matrix:
        talos: ["1.9", "1.10", "1.11", "1.12", "1.13", "1.14"]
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
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with:
          name: ${{ env.TIMINGS }}
          path: target/night/good
          overwrite: true
      - if: failure()
        uses: ./.github/actions/keep-caches

  # What .ci/run leaves out for its time: the slow tests, and the slow scenarios on the debian guest.
  slow-tests:
    name: Slow tests on debian, shard ${{ matrix.shard }}
    runs-on: ubuntu-24.04
    timeout-minutes: 200
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2]
    env:
      SHARD: ${{ matrix.shard }}/2
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: ./.github/actions/set-up
        with:
          downloads: debian
      - run: cargo xtask test --run-ignored only --partition "count:$SHARD"
      - if: failure()
        uses: actions/upload-artifact@v7
        with:
          name: evidence-slow-tests-${{ matrix.shard }}
          path: target/tmp
          retention-days: 14
          overwrite: true

  explore:
    name: Explore ${{ matrix.lab }} on ${{ matrix.guest }}
    runs-on: ubuntu-24.04
    timeout-minutes: 100
    strategy:
      fail-fast: false
      matrix:
        guest: [talos, debian]
        lab: [healthy-join, kamaji-join, cluster-api-join, flux-join]
    env:
      GUEST: ${{ matrix.guest }}
      LAB: ${{ matrix.lab }}
      # Another for each job and night.
      SEED: ${{ github.run_number }}${{ strategy.job-index }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: ./.github/actions/set-up
        with:
          downloads: ${{ matrix.guest == 'talos' && 'talos-1.12' || 'debian' }}
      - run: cargo xtask setup
      - run: >
          cargo run --package muster --
          explore "$LAB" --guest "$GUEST" --accel kvm --seed "$SEED" --deadline 1h --out target/out
      - if: always()
        uses: actions/upload-artifact@v7
        with:
          name: evidence-explore-${{ matrix.lab }}-${{ matrix.guest }}
          path: target/out
          retention-days: 14
          overwrite: true

  cozystack:
    name: Cozystack's own chart
    runs-on: ubuntu-24.04
    timeout-minutes: 100
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: ./.github/actions/set-up
        with:
          downloads: talos-1.12
      - run: cargo xtask setup
      - run: ci/check-cozystack target/cozystack --guest talos --accel kvm
      - if: always()
        uses: actions/upload-artifact@v7
        with:
          name: evidence-cozystack
          path: target/cozystack/out
          retention-days: 14
          overwrite: true

  # GitHub's runners have conda and most laptops do not, so only this job tries the publishers' own
  # addresses. It restores no cache, which would hide one that has gone.
  publishers:
    name: Downloads without conda
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - run: ci/prepare-runner
      - name: Remove conda
        run: type -aP conda mamba micromamba | xargs --no-run-if-empty sudo rm -f
      - run: cargo xtask setup
      - run: cargo xtask e2e healthy-join --guest talos --accel kvm --deadline 30m --out target/out
      - if: always()
        uses: actions/upload-artifact@v7
        with:
          name: evidence-publishers
          path: target/out
          retention-days: 14
          overwrite: true

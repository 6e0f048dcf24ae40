name: Reproduce
run-name: Reproduce ${{ inputs.scenario }}

on:
  workflow_dispatch:
    inputs:
      scenario:
        description: A built-in scenario, one cell of it, or a file on the chosen branch
        required: true
      talos:
        description: The Talos version
        default: "1.12"
      repeat:
        description: How often to run it
        default: "1"

permissions:
  contents: read

jobs:
  reproduce:
    runs-on: ubuntu-24.04
    timeout-minutes: 140
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: ./.github/actions/set-up
        with:
          downloads: talos-${{ inputs.talos }}
      # Inputs come as variables, so that the shell never reads them as code.
      - run: >
          cargo xtask e2e --guest talos --accel kvm --talos-version="$TALOS" --repeat="$REPEAT"
          --deadline 120m --out target/out -- "$SCENARIO"
        env:
          SCENARIO: ${{ inputs.scenario }}
          TALOS: ${{ inputs.talos }}
          REPEAT: ${{ inputs.repeat }}
      - if: always()
        uses: actions/upload-artifact@v7
        with:
          name: evidence
          path: target/out
          retention-days: 30
          overwrite: true

name: muster
description: Runs muster's scenarios on real VMs, compares their times with the last good run, and uploads the report
inputs:
  scenarios:
    description: Built-in names, files or directories, one on each line
    default: healthy-join
  arguments:
    description: More flags for `muster run`, separated by white space
    default: ""
  name:
    description: Names the report and the last good run. Each use of the action in a repository needs its own
    default: muster
  fail-on-regression:
    description: Whether a run that is slower than the last good one fails, where it would otherwise warn
    default: "false"
runs:
  using: composite
  steps:
    - id: plan
      run: '"$GITHUB_ACTION_PATH/plan"'
      shell: bash
      env:
        NAME: ${{ inputs.name }}
        ARGUMENTS: ${{ inputs.arguments }}
    - id: program
      uses: actions/cache/restore@v5
      with:
        path: ${{ steps.plan.outputs.program }}
        key: muster-program-${{ steps.plan.outputs.version }}
    # Snapshots stay out: they hold a lab's credentials, and Talos's last only hours.
    - uses: actions/cache@v5
      with:
        path: |
          ~/.cache/muster/downloads
          ~/.cache/muster/guests
          ~/.cache/muster/registry
          ~/.cache/muster/tools
        key: muster-downloads-${{ steps.plan.outputs.version }}-${{ steps.plan.outputs.job }}
    - run: '"$GITHUB_ACTION_PATH/install" "$PROGRAM"'
      shell: bash
      env:
        PROGRAM: ${{ steps.plan.outputs.program }}
    # Now, so that a failing scenario does not cost the next run another build.
    - if: steps.program.outputs.cache-hit != 'true'
      uses: actions/cache/save@v5
      with:
        path: ${{ steps.plan.outputs.program }}
        key: muster-program-${{ steps.plan.outputs.version }}
    - run: '"$GITHUB_ACTION_PATH/open-kvm"'
      shell: bash
    - uses: actions/cache/restore@v5
      with:
        path: ${{ steps.plan.outputs.work }}/good
        key: muster-good-${{ steps.plan.outputs.job }}-${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: muster-good-${{ steps.plan.outputs.job }}-
    - run: '"$GITHUB_ACTION_PATH/run" "$WORK"'
      shell: bash
      env:
        WORK: ${{ steps.plan.outputs.work }}
        SCENARIOS: ${{ inputs.scenarios }}
        ARGUMENTS: ${{ inputs.arguments }}
        FAIL_ON_REGRESSION: ${{ inputs.fail-on-regression }}
    # A pull request is compared with its base branch, and never with itself.
    - if: github.event_name != 'pull_request'
      uses: actions/cache/save@v5
      with:
        path: ${{ steps.plan.outputs.work }}/good
        key: muster-good-${{ steps.plan.outputs.job }}-${{ github.run_id }}-${{ github.run_attempt }}
    - if: always()
      uses: actions/upload-artifact@v7
      with:
        name: ${{ inputs.name }}
        path: ${{ steps.plan.outputs.work }}/out
        overwrite: true

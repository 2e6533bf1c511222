name: Nightly

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

concurrency: nightly

jobs:
  nightly:
    runs-on: ubuntu-latest
    timeout-minutes: 170
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: actions/setup-node@v5
        with:
          node-version: 20
      - run: rustup toolchain install 1.95 --profile minimal --component clippy,rustfmt && rustup default 1.95
      - name: Allow the user namespaces in which programs are tested
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - name: Restore the corpora and last night's report
        uses: actions/cache/restore@v5
        with:
          path: |
            synaptest-out/nightly
            fuzz/corpus
          key: nightly-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: nightly-
      - id: run
        run: ci/nightly 150
      - name: Annotate and summarise
        if: ${{ !cancelled() && steps.run.outcome != 'skipped' }}
        run: |
          target/release/synaptest report show synaptest-out/nightly/report --annotations
          cat synaptest-out/nightly/report/summary.md >>"$GITHUB_STEP_SUMMARY"
      - if: ${{ !cancelled() }}
        uses: actions/cache/save@v5
        with:
          path: |
            synaptest-out/nightly
            fuzz/corpus
          key: nightly-${{ github.run_id }}-${{ github.run_attempt }}
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v6
        with:
          name: nightly-report
          path: |
            synaptest-out/nightly/report
            fuzz/artifacts

name: synaptest
description: Check and fuzz an implementation of the Pelion or C-SWON synapse protocol

inputs:
  wheel:
    description: The path or URL of a synaptest wheel to install. Without one, synaptest is built from source and cached.
    default: ""
  adapters:
    description: One adapter command a line. Without any, the targets are those of synaptest.toml.
    default: ""
  strict:
    description: Fail on a broken SHOULD rule too.
    default: "false"
  slow:
    description: Include the scenarios that need real seconds.
    default: "false"
  known-failures:
    description: A file of failures that are expected.
    default: ""
  fuzz-seconds:
    description: How long to fuzz after the check; 0 for not at all.
    default: "0"
  seed:
    description: The fuzzer's seed. The default is today's date.
    default: ""
  corpus:
    description: A folder that carries the fuzzer's inputs from one run to the next, if you cache it.
    default: ""
  out:
    description: The folder for report.json, junit.xml, index.html and the findings.
    default: synaptest-out

runs:
  using: composite
  steps:
    - name: Install the wheel
      if: inputs.wheel != ''
      shell: bash
      env:
        INPUT_WHEEL: ${{ inputs.wheel }}
      run: python3 -m pip install --no-index --upgrade --target "$RUNNER_TEMP/synaptest" -- "$INPUT_WHEEL"
    - name: Identify this version of synaptest
      if: inputs.wheel == ''
      id: version
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        digest=$(find Cargo.toml Cargo.lock harness/build.rs harness/clock harness/src harness/templates scenarios vectors -type f -exec shasum {} + | sort | shasum)
        echo "digest=${digest%% *}" >>"$GITHUB_OUTPUT"
    - id: cache
      if: inputs.wheel == ''
      uses: actions/cache@v5
      with:
        path: ${{ runner.temp }}/synaptest
        key: synaptest-${{ runner.os }}-${{ runner.arch }}-${{ steps.version.outputs.digest }}
    - name: Build synaptest
      if: inputs.wheel == '' && steps.cache.outputs.cache-hit != 'true'
      shell: bash
      run: |
        rustup toolchain install 1.95 --profile minimal --no-self-update
        cargo +1.95 install --locked --path "$GITHUB_ACTION_PATH" --root "$RUNNER_TEMP/synaptest" --target-dir "$RUNNER_TEMP/synaptest-build"
    - name: Explain a failed installation
      if: failure()
      shell: bash
      run: |
        why="The log of the step that installs or builds it has the cause. Check 'wheel', or that the runner has rustup."
        echo "::error title=synaptest could not be installed::$why"
        printf '## synaptest could not be installed\n\n%s\n' "$why" >>"$GITHUB_STEP_SUMMARY"
    - name: Run synaptest
      shell: bash
      env:
        INPUT_ADAPTERS: ${{ inputs.adapters }}
        INPUT_STRICT: ${{ inputs.strict }}
        INPUT_SLOW: ${{ inputs.slow }}
        INPUT_KNOWN_FAILURES: ${{ inputs.known-failures }}
        INPUT_FUZZ_SECONDS: ${{ inputs.fuzz-seconds }}
        INPUT_SEED: ${{ inputs.seed }}
        INPUT_CORPUS: ${{ inputs.corpus }}
        INPUT_OUT: ${{ inputs.out }}
      run: PATH="$RUNNER_TEMP/synaptest/bin:$PATH" "$GITHUB_ACTION_PATH/ci/action"

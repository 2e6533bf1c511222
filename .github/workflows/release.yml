# Builds the wheels for a tag, tries each on the kind of machine that built it, and drafts a GitHub release.
# Nothing is sent to a package index.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  wheel:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { build: linux-x86_64, runner: ubuntu-latest }
          - { build: linux-aarch64, runner: ubuntu-24.04-arm }
          - { build: macos-arm64, runner: macos-latest }
          - { build: macos-x86_64, runner: macos-15-intel }
    name: ${{ matrix.build }}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: PyO3/maturin-action@v1
        with:
          args: --release --out dist
          manylinux: "2_28"
          rust-toolchain: "1.95"
      - name: Install the wheel in a fresh environment, and try it
        run: |
          python -m venv "$RUNNER_TEMP/fresh"
          "$RUNNER_TEMP/fresh/bin/pip" install --no-index dist/*.whl
          ci/try-installed "$RUNNER_TEMP/fresh/bin"
      - uses: actions/upload-artifact@v6
        with:
          name: ${{ matrix.build }}
          path: dist/*.whl

  release:
    needs: wheel
    # A wheel is uploaded only once it has been tried, so one failed build holds back no other.
    if: ${{ !cancelled() && github.ref_type == 'tag' }}
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v7
        with:
          path: dist
          merge-multiple: true
      - name: Draft the release, and say what was tested
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          {
            echo 'Each of these wheels was installed in a fresh environment on its own platform, where it ran'
            echo 'check, fuzz, certify and verify. The whole test suite runs on Linux x86_64 alone.'
            echo
            for wheel in dist/*.whl; do echo "- ${wheel#dist/}"; done
          } >notes.md
          gh release create "$GITHUB_REF_NAME" dist/*.whl --draft --notes-file notes.md

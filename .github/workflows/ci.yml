# This workflow has never been run. docs/development.md says what has been checked in its place.
name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  linux:
    name: Debian 12, every stage
    runs-on: ubuntu-latest
    container: debian:12
    timeout-minutes: 90
    env:
      CCACHE_DIR: /tmp/ccache
    steps:
      # Without git the checkout is no repository, and the lint stage asks git for the sources.
      - name: Install what the actions need
        run: |
          apt-get update -qq
          apt-get install -qq --no-install-recommends bzip2 ca-certificates git
          git config --system --add safe.directory "$GITHUB_WORKSPACE"
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - uses: actions/cache@v4
        with:
          path: ${{ env.CCACHE_DIR }}
          key: ccache-${{ github.sha }}
          restore-keys: ccache-
      - run: .ci/run

  golden:
    name: ${{ matrix.name }}, the golden digests
    strategy:
      fail-fast: false
      matrix:
        include:
          - { name: macOS, os: macos-latest }
          - { name: MSVC, os: windows-latest }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    env:
      CMAKE_BUILD_PARALLEL_LEVEL: 3
      MACOSX_DEPLOYMENT_TARGET: "11.0" # The runner has an Arm processor, and no older macOS runs on one.
    defaults:
      run:
        shell: bash -el {0} # A login shell activates the environment.
    steps:
      # The golden models hold text from the sources, so line ends must stay as they are.
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
        with:
          environment-name: onnxdet
          create-args: xxhash
      - name: Install the compiled library
        run: |
          cmake -S . -B build/library -DBUILD_TESTING=OFF -DONNXDET_INSTALL_COMPILED=ON \
            -DCMAKE_PREFIX_PATH="$CONDA_PREFIX;$CONDA_PREFIX/Library"
          cmake --build build/library --config Release
          cmake --install build/library --config Release --prefix "$RUNNER_TEMP/prefix"
      - name: Build and run the golden program
        run: |
          cmake -S tests/packaging/golden -B build/golden -DCMAKE_BUILD_TYPE=Release \
            -DCMAKE_PREFIX_PATH="$RUNNER_TEMP/prefix;$CONDA_PREFIX;$CONDA_PREFIX/Library"
          cmake --build build/golden --config Release
          ctest --test-dir build/golden --build-config Release --output-on-failure

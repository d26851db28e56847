name: systems

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          # The oldest Ubuntu on offer, since an archive needs the glibc that it was built with.
          - { runner: ubuntu-22.04, target: linux-amd64, shell: bash }
          - { runner: ubuntu-22.04-arm, target: linux-arm64, shell: bash }
          - { runner: macos-15, target: darwin-arm64, shell: bash }
          - { runner: windows-2025, target: windows-amd64, shell: "msys2 {0}" }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 45
    defaults:
      run:
        shell: ${{ matrix.shell }}
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - if: runner.os == 'Windows'
        uses: msys2/setup-msys2@v2
        with:
          msystem: UCRT64
          path-type: inherit
          install: curl diffutils make perl unzip zip
          pacboy: cmake:p gcc:p pkgconf:p portaudio:p
      - name: Build, pack, use the archive, and run the short tests
        run: make test-dist TARGETS=${{ matrix.target }}
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: captions-${{ matrix.target }}
          path: dist/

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
  # Everything: linters, all six targets, the race detector, real agent CLIs and a browser.
  linux:
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # the upgrade tests build older releases
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      # The full-disk tests and the agents' sandboxes need user namespaces.
      - run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: sudo apt-get update -qq && sudo apt-get install -y -qq zsh fish git-crypt bubblewrap python3-pytest
      - uses: mamba-org/setup-micromamba@v2
      - run: .ci/run

  # Build constraints leave out the tests that a system cannot run.
  others:
    strategy:
      fail-fast: false
      matrix:
        os: [macos-15, windows-2025]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      # The usual folder is long for a socket, and lies behind a symbolic link.
      - if: runner.os == 'macOS'
        run: echo TMPDIR=/private/tmp >> "$GITHUB_ENV"
      - if: runner.os == 'macOS'
        run: brew install fish git-crypt
      - run: go test -timeout 60m ./...
      - run: go run ./cmd/coordinate-agents demo

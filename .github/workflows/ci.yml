name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      # Packing is compared with npm 11, and Node 20 comes with npm 10.
      - run: npm install --global npm@11
      - uses: mamba-org/setup-micromamba@v2
      - run: rustup toolchain install 1.95 --component clippy,rustfmt && rustup default 1.95
      - run: .ci/run

  other-systems:
    strategy:
      fail-fast: false
      matrix:
        runner: [macos-15, windows-2025]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - run: npm install --global npm@11
      - run: rustup default 1.95
      - run: cargo test --workspace --locked --no-fail-fast
      - uses: actions/setup-node@v4
        if: ${{ !cancelled() }}
        with:
          node-version: 24
      - name: Boot the real host
        if: ${{ !cancelled() }}
        run: cargo test --workspace --locked --no-fail-fast -- --ignored

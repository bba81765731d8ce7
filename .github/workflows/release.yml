# A tag such as v0.1.0 builds every platform, then publishes to GitHub and npm.
# It needs the secret NPM_TOKEN.
name: Release

on:
  push:
    tags: ['v*']

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      matrix:
        include:
          - { platform: linux-x64, target: x86_64-unknown-linux-musl, runner: ubuntu-24.04 }
          - { platform: linux-arm64, target: aarch64-unknown-linux-musl, runner: ubuntu-24.04-arm }
          - { platform: darwin-x64, target: x86_64-apple-darwin, runner: macos-15 }
          - { platform: darwin-arm64, target: aarch64-apple-darwin, runner: macos-15 }
          - { platform: win32-x64, target: x86_64-pc-windows-msvc, runner: windows-2025 }
          - { platform: win32-arm64, target: aarch64-pc-windows-msvc, runner: windows-11-arm }
    runs-on: ${{ matrix.runner }}
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v4
      - if: runner.os == 'Linux'
        run: |
          sudo apt-get update && sudo apt-get install --yes musl-tools
          echo "CC_${TARGET//-/_}=musl-gcc" >> "$GITHUB_ENV"
      # Users then need no Visual C++ runtime.
      - if: runner.os == 'Windows'
        run: echo 'RUSTFLAGS=-C target-feature=+crt-static' >> "$GITHUB_ENV"
      - run: rustup default 1.95 && rustup target add "$TARGET"
      - run: cargo build --release --locked --package dshpin --target "$TARGET"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.platform }}
          path: target/${{ matrix.target }}/release/dshpin${{ runner.os == 'Windows' && '.exe' || '' }}
          if-no-files-found: error

  publish:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    env:
      PRERELEASE: ${{ contains(github.ref_name, '-') }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 24
      - uses: actions/download-artifact@v4
        with:
          path: binaries
      - name: Build the npm packages and the archives
        run: |
          mkdir archives
          chmod +x binaries/*/*
          arguments=()
          for binary in binaries/*/*; do
            folder=$(dirname "$binary")
            platform=$(basename "$folder")
            arguments+=("$platform=$binary")
            tar -czf "archives/dshpin-$platform.tar.gz" LICENSE -C "$folder" "$(basename "$binary")"
          done
          (cd archives && sha256sum -- *.tar.gz > SHA256SUMS)
          node npm/build.mjs --out packages "${arguments[@]}"
      - name: Check that the tag names the version that was built
        run: test "$(binaries/linux-x64/dshpin --version)" = "dshpin ${GITHUB_REF_NAME#v}"
      - name: Publish to npm, the launcher last
        env:
          NPM_TOKEN: ${{ secrets.NPM_TOKEN }}
          NPM_CONFIG_TAG: ${{ env.PRERELEASE == 'true' && 'next' || 'latest' }}
        run: |
          registry=$(npm config get registry)
          npm config set "${registry#*:}:_authToken" "$NPM_TOKEN"
          for package in ./packages/dshpin-* ./packages/dshpin; do
            npm publish "$package"
          done
      - name: Create the GitHub release
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" archives/* --generate-notes --prerelease="$PRERELEASE"

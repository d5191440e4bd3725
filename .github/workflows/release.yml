name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  archive:
    strategy:
      matrix:
        include:
          - { os: ubuntu-24.04, target: x86_64-unknown-linux-gnu }
          - { os: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu }
          - { os: macos-15-intel, target: x86_64-apple-darwin }
          - { os: macos-15, target: aarch64-apple-darwin }
          - { os: windows-2025, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v7
      - run: rustup update stable
      - run: cargo xtask dist --target ${{ matrix.target }}
      - name: Install the archive, and try it
        run: |
          sh install.sh --from target/dist --prefix target/installed
          test "$(target/installed/bin/gltfpack-rs --version)" = "gltfpack-rs ${GITHUB_REF_NAME#v}"
          target/installed/bin/gltfpack-rs -i fixtures/clownfish.glb -o target/clownfish.glb -cc -tc --verify
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.target }}
          path: target/dist/*

  wasm:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v7
      - run: rustup update stable && rustup target add wasm32-wasip1-threads
      - run: sudo apt-get update && sudo apt-get install --yes clang llvm wasi-libc
      - run: cargo xtask dist --target wasm32-wasip1-threads
      - uses: actions/upload-artifact@v7
        with:
          name: wasm32-wasip1-threads
          path: target/dist/*

  publish:
    needs: [archive, wasm]
    runs-on: ubuntu-latest
    permissions:
      contents: write
      # npm and PyPI accept this workflow as a trusted publisher, so no token is stored.
      id-token: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          path: archives
      - env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: >-
          gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes
          archives/*/gltfpack-rs-*.tar.gz* archives/x86_64-unknown-linux-gnu/install.sh
      - uses: actions/setup-node@v6
        with:
          node-version: 24
      - name: Publish to npm, the main package after those that it depends on
        run: |
          for package in ./archives/{aarch64,x86_64,wasm32}-*/*.tgz; do npm publish "$package"; done
      - run: mkdir dist && cp archives/*/*.whl dist
      - uses: pypa/gh-action-pypi-publish@release/v1

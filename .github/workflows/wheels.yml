# Not yet run: this has only been checked with actionlint.
name: Wheels

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  # The whole suite needs Debian's FFmpeg and footage. It also makes the others' test videos.
  linux-x86_64:
    runs-on: ubuntu-24.04
    container: rust:1-bookworm
    steps:
      - uses: actions/checkout@v4
      - run: make test-wheel reference WHEEL_TESTS=tests
      - uses: actions/upload-artifact@v4
        with:
          name: reference
          path: target/reference
      - uses: actions/upload-artifact@v4
        with:
          name: wheel-linux-x86_64
          path: dist

  others:
    name: ${{ matrix.target }}
    needs: linux-x86_64
    strategy:
      fail-fast: false
      matrix:
        include:
          - target: linux-aarch64
            runner: ubuntu-24.04-arm
          - target: windows-x86_64
            runner: windows-2025
          - target: macos-arm64
            runner: macos-15
    runs-on: ${{ matrix.runner }}
    env:
      TARGET: ${{ matrix.target }}
      FRAMEPICK_CORPUS: ${{ github.workspace }}/reference
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: python -m pip install -r packaging/requirements.txt

      - name: Build on Linux
        if: runner.os == 'Linux'
        run: |
          scripts/apt-install clang libclang-dev pkg-config
          python packaging/build_wheel.py
      - name: Build on macOS
        if: runner.os == 'macOS'
        run: |
          brew install bash coreutils flock gnu-sed pkgconf
          for tool in coreutils gnu-sed; do PATH="$(brew --prefix $tool)/libexec/gnubin:$PATH"; done
          python packaging/build_wheel.py
      - uses: msys2/setup-msys2@v2
        if: runner.os == 'Windows'
        with:
          path-type: inherit
          install: binutils diffutils make mingw-w64-x86_64-pkgconf nasm tar util-linux xz
      - name: Build on Windows
        if: runner.os == 'Windows'
        shell: msys2 {0}
        run: python packaging/build_wheel.py

      - uses: actions/download-artifact@v4
        with:
          name: reference
          path: reference
      - name: Test
        run: |
          python -m pip install dist/*.whl filelock pillow pytest pytest-timeout pytest-xdist
          python -m pytest -n auto --timeout 300 @packaging/platform-tests.txt
      - uses: actions/upload-artifact@v4
        with:
          name: wheel-${{ matrix.target }}
          path: dist

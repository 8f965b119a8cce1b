name: Test

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  test:
    # scripts/test builds, then runs the conformance suite on each backend of the system.
    name: ${{ matrix.os }}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, macos-15]
    env:
      FENCE_SUDO: "yes"
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
          # The API check builds the released commits.
          fetch-depth: 0
      - uses: actions/setup-java@v4
        with:
          distribution: temurin
          java-version: "17"
          cache: maven
      - name: Let bubblewrap make user namespaces
        if: runner.os == 'Linux'
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - name: Build and run the conformance suite
        run: scripts/test
      - name: Collect the kernel's denials
        if: failure() && runner.os == 'macOS'
        run: |
          mkdir -p target/conformance
          log show --last 45m --style compact \
            --predicate 'processID == 0 AND eventMessage CONTAINS "fence:"' \
            >target/conformance/denials.log
      - uses: actions/upload-artifact@v4
        if: failure()
        with:
          name: logs-${{ matrix.os }}
          path: |
            target/conformance
            */target/*-reports
            project-tests/*/target/*-reports

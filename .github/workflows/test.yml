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
    timeout-minutes: ${{ startsWith(matrix.os, 'macos') && 90 || 45 }}
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, macos-14, macos-15]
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
      # It runs the suite even where a unit test has stopped the build, and adds the kernel's denials.
      - name: Write the report for macOS
        if: failure() && runner.os == 'macOS'
        run: scripts/mac-report
      - uses: actions/upload-artifact@v4
        if: failure()
        with:
          name: logs-${{ matrix.os }}
          path: |
            target/conformance
            target/mac-report.txt
            */target/*-reports
            project-tests/*/target/*-reports

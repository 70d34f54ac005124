# Runs .ci/run on Debian 12 for every push and pull request.
name: CI

on: [push, pull_request]

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    container:
      image: debian:12
      # An init process reaps stopped servers; parallel plans need shared memory.
      options: --init --shm-size=1g
    steps:
      - name: Install what the actions need
        run: apt-get update && apt-get install -y --no-install-recommends ca-certificates git
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
          init-shell: none
      - run: .ci/run
      - if: failure()
        uses: actions/upload-artifact@v4
        with:
          name: results
          path: .build/results
          include-hidden-files: true

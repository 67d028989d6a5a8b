name: CI
on: [push, pull_request]

jobs:
  test:
    runs-on: ubuntu-latest
    # Ubuntu has Chromium only as a snap; Debian has it, and Praat, as packages.
    container: python:${{ matrix.python }}-bookworm
    strategy:
      matrix:
        python: ["3.11", "3.13"]
    steps:
      - uses: actions/checkout@v4
      - run: .ci/run

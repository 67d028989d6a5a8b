name: CI
on: [push, pull_request]

jobs:
  test:
    runs-on: ubuntu-latest
    # Ubuntu has Chromium only as a snap; Debian has it, and Praat, as packages.
    container: python:3.15-bookworm
    steps:
      - uses: actions/checkout@v4
      - run: .ci/run

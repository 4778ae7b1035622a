name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    # A Debian image, because Ubuntu ships Chromium only as a snap.
    container: python:3.14-bookworm
    steps:
      - uses: actions/checkout@v4
      # The reference data is not ours to publish, so the tests that read it cannot run here.
      - run: .ci/run --without-reference
      - run: make test-lowest ARGS="-q --no-skips --without-reference"

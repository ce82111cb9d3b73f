---
name: CI

"on":
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          # The last is the controller's; the tests find the other as python3.9.
          python-version: |
            3.9
            3.11
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - run: .ci/run

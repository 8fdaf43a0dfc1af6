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
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: mamba-org/setup-micromamba@v2
      # The tests stand in for a pod with bubblewrap, which needs user namespaces.
      - run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: make lint
      - run: make test

name: Release
on:
  push:
    tags: ["v*"]
permissions:
  contents: read
jobs:
  release:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    env:
      REGISTRY: ${{ vars.REGISTRY }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: mamba-org/setup-micromamba@v2
      # The tests stand in for a pod with bubblewrap, which needs user namespaces.
      - run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - uses: docker/login-action@v3
        with:
          registry: ${{ vars.REGISTRY_HOST }}
          username: ${{ secrets.REGISTRY_USER }}
          password: ${{ secrets.REGISTRY_PASSWORD }}
      - run: make test
      - run: make release TAG="$GITHUB_REF_NAME"
      - run: make push
      - uses: actions/upload-artifact@v4
        with:
          name: release
          path: dist/

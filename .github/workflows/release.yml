name: Release
on:
  push:
    tags: ["v*"]
permissions:
  contents: read
jobs:
  binary:
    strategy:
      matrix:
        include:
          - {runner: ubuntu-24.04-arm, os: linux, arch: aarch64, target: aarch64-unknown-linux-musl}
          - {runner: macos-latest, os: macos, arch: aarch64, target: aarch64-apple-darwin}
          - {runner: macos-latest, os: macos, arch: x86_64, target: x86_64-apple-darwin}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: rustup toolchain install 1.95 --profile minimal --target ${{ matrix.target }} && rustup default 1.95
      - run: |
          built=$(scripts/build-cli ${{ matrix.arch }})
          "$built" check deploy/operator-config.yaml
          cp "$built" bootc-config-${{ matrix.os }}-${{ matrix.arch }}
      - uses: actions/upload-artifact@v4
        with:
          name: binary-${{ matrix.os }}-${{ matrix.arch }}
          path: bootc-config-*
  release:
    needs: binary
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
      - run: |
          rustup toolchain install 1.95 --profile minimal --target x86_64-unknown-linux-musl,wasm32-unknown-unknown
          rustup default 1.95
      - uses: docker/login-action@v3
        with:
          registry: ${{ vars.REGISTRY_HOST }}
          username: ${{ secrets.REGISTRY_USER }}
          password: ${{ secrets.REGISTRY_PASSWORD }}
      - run: make test
      - uses: actions/download-artifact@v4
        with:
          pattern: binary-*
          merge-multiple: true
          path: target/binaries
      - run: make release push BINARIES=target/binaries TAG="$GITHUB_REF_NAME"
        env:
          # With a key, `make push` has cosign sign the module and the image.
          COSIGN_KEY: ${{ secrets.COSIGN_PRIVATE_KEY != '' && 'env://COSIGN_PRIVATE_KEY' || '' }}
          COSIGN_PRIVATE_KEY: ${{ secrets.COSIGN_PRIVATE_KEY }}
          COSIGN_PASSWORD: ${{ secrets.COSIGN_PASSWORD }}
      - uses: actions/upload-artifact@v4
        with:
          name: release
          path: dist/

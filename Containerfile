# The binary is copied into bootc-operator's pods and runs against their glibc, so build on an old one.
FROM docker.io/library/rust:1.95-bookworm AS build
WORKDIR /src
COPY . .
RUN cargo build --locked --release --package bootc-config-cli

# Not `scratch`: the init container of deploy/kustomize needs `cp`.
FROM docker.io/library/debian:bookworm-slim
COPY --from=build /src/target/release/bootc-config /usr/local/bin/
USER 65532:65532
ENTRYPOINT ["bootc-config"]

SHELL := bash
.SHELLFLAGS := -euo pipefail -c
.DELETE_ON_ERROR:
.NOTPARALLEL:

export PATH := $(CURDIR)/.tools/rust/bin:$(CURDIR)/.tools/etcd/bin:$(PATH):$(CURDIR)/.tools/bin
# The rules below and the tests look for what cargo builds here.
export CARGO_TARGET_DIR := $(CURDIR)/target
# Keeps the builder's home folder out of the modules, so that a commit gives one digest anywhere.
export CARGO_TARGET_WASM32_UNKNOWN_UNKNOWN_RUSTFLAGS := --remap-path-prefix=$(or $(CARGO_HOME),$(HOME)/.cargo)=/cargo

NEED := @scripts/need
WASM := --target wasm32-unknown-unknown
WASM_OPT := wasm-opt -Os --strip-debug --strip-producers --enable-bulk-memory --enable-nontrapping-float-to-int --enable-sign-ext
COMPILED := target/wasm32-unknown-unknown/wasm/bootc_config_policy.wasm
AT_REGISTRY := $(if $(REGISTRY),--registry '$(REGISTRY)')
# A folder of binaries from other machines, named bootc-config-OS-ARCH.
WITH_BINARIES := $(if $(BINARIES),--binaries '$(BINARIES)')
NODE_MODULES := crates/js/node_modules/.package-lock.json

.PHONY: help tools build cli image pkg demo test e2e-tests lint generate push release bench fuzz clean rust

help: ## List the targets
	@sed -n 's/^\([a-z0-9.-]*\):.*## /\1\t/p' Makefile | expand -t 24

tools: rust ## Install what the build and the tests need, unless it is on PATH
	$(NEED) wasm-opt wasm-pack wasm-bindgen node npm etcd kube-apiserver kube-controller-manager kubectl helm oras cargo-cyclonedx time bwrap docker-registry chromium

rust:
	$(NEED) rust

build: annotated-policy.wasm cli pkg ## Build the policy, the command line and the JavaScript package

$(COMPILED): rust
	cargo build --locked --package bootc-config-policy --profile wasm $(WASM)

policy.wasm: $(COMPILED) ## Build the plain module
	$(NEED) wasm-opt
	$(WASM_OPT) --flatten --rereloop -Oz -Oz $< -o $@

annotated-policy.wasm: policy.wasm policy-metadata.yml ## Add Kubewarden's metadata to the module
	cargo xtask annotate $< $@

cli: rust ## Build target/release/bootc-config, which is static on Linux
	$(NEED) rust-musl
	built=$$(scripts/build-cli); mkdir -p target/release; ln -f "$$built" target/release/bootc-config

image: cli ## Build the OCI image into target/image, and print its digest [BINARIES=folder]
	@cargo xtask image $(WITH_BINARIES)

pkg: rust ## Build the JavaScript package and the page into pkg/
	$(NEED) wasm-opt wasm-pack wasm-bindgen
	PATH="$(CURDIR)/.tools/bindgen/bin:$$PATH" wasm-pack --log-level warn build crates/js --mode no-install \
		--target web --profile wasm --no-opt --no-pack --out-dir ../../pkg --out-name bindings -- --locked
	$(WASM_OPT) pkg/bindings_bg.wasm -o pkg/bindings_bg.wasm
	cargo xtask package-js

$(NODE_MODULES): crates/js/package-lock.json
	$(NEED) node npm
	npm ci --prefix crates/js --no-audit --no-fund

EXISTING ?= $(if $(REVIEW),,cluster)
demo: annotated-policy.wasm ## Run the policy on examples/, or on REVIEW=file [SETTINGS=file] [EXISTING=name]
	@cargo run --locked --package bootc-config-host --bin demo -- $(if $(SETTINGS),--settings '$(SETTINGS)') \
		$(addprefix --existing=,$(EXISTING)) $(if $(REVIEW),'$(REVIEW)',examples/requests/*.json)

test: tools build $(NODE_MODULES) ## Run every test that needs no Kubewarden
	cargo test --locked --workspace
	npm test --prefix crates/js

e2e-tests: build ## Run the tests that need kwctl and policy-server on PATH
	$(NEED) kwctl policy-server etcd kube-apiserver kubectl helm oras cosign cargo-cyclonedx bwrap docker-registry
	cargo test --locked --workspace --test e2e -- --ignored --test-threads 1

lint: rust pkg $(NODE_MODULES) ## Check formatting, lints and types
	$(NEED) shellcheck actionlint opa cargo-deny
	cargo fmt --all --check
	cargo clippy --locked --workspace --all-targets -- -D warnings
	cargo clippy --locked --package bootc-config --no-default-features --features files -- -D warnings
	cargo clippy --locked --package bootc-config-policy $(WASM) -- -D warnings
	cargo clippy --locked --package bootc-config-js $(WASM) -- -D warnings
	cargo clippy --locked --package bootc-config-bench --example nothing $(WASM) -- -D warnings
	cargo fmt --manifest-path fuzz/Cargo.toml --check
	cargo clippy --locked --manifest-path fuzz/Cargo.toml -- -D warnings
	cargo deny --locked --workspace check --hide-inclusion-graph licenses bans
	npm run lint --prefix crates/js
	shellcheck scripts/need scripts/build-cli .ci/run
	actionlint
	opa fmt --fail --list crates/bench/schema.rego
	opa check --strict crates/bench/schema.rego

generate: rust ## Rewrite the CRD, schemas, manifests and tables from the Rust types
	$(NEED) helm
	cargo xtask generate $(AT_REGISTRY)

push: annotated-policy.wasm cli ## Push the policy and the image to REGISTRY=host/path, and print their digests [COSIGN_KEY=file]
	$(if $(REGISTRY),,$(error Say where: make push REGISTRY=host/path))
	$(NEED) oras $(if $(COSIGN_KEY),cosign)
	@cargo xtask push $(AT_REGISTRY) $(WITH_BINARIES) $(if $(COSIGN_KEY),--key '$(COSIGN_KEY)')

release: build ## Gather a release in dist/, for REGISTRY=host/path [TAG=v1.2.3]
	$(NEED) helm oras npm cargo-cyclonedx
	cargo xtask release $(AT_REGISTRY) $(WITH_BINARIES) $(if $(TAG),--tag '$(TAG)')

bench: build ## Measure speed and size beside the peers [PARTS="sizes policy admission native repository"]
	$(NEED) opa etcd kube-apiserver kubectl helm time
	cargo build --locked --package bootc-config-bench --example nothing --profile wasm $(WASM)
	$(WASM_OPT) target/wasm32-unknown-unknown/wasm/examples/nothing.wasm -o target/nothing.wasm
	cargo xtask annotate target/nothing.wasm target/annotated-nothing.wasm
	opa build --target wasm --entrypoint schema/main --output target/rego.tar.gz crates/bench/schema.rego
	tar -xzOf target/rego.tar.gz --absolute-names /policy.wasm >target/rego.wasm
	cargo xtask annotate --rego target/rego.wasm target/annotated-rego.wasm
	cargo run --locked --profile bench --package bootc-config-bench -- $(PARTS)

FUZZ_SECONDS ?= 300
fuzz: rust ## Run each fuzz target for FUZZ_SECONDS
	$(NEED) cargo-fuzz
	for target in $$(cargo fuzz list); do \
		mkdir -p fuzz/corpus/$$target; \
		cargo fuzz run --sanitizer none $$target fuzz/corpus/$$target fuzz/seeds -- \
			-dict=fuzz/words.dict -max_len=65536 -len_control=0 -max_total_time=$(FUZZ_SECONDS) -timeout=5; \
	done

clean: ## Remove what was built, but not .tools/
	rm -rf target pkg dist policy.wasm annotated-policy.wasm crates/js/node_modules

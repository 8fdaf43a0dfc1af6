//! The built module, in the embedded host.

mod bad_input;
mod requests;
mod settings;
mod singleton;

use std::sync::Arc;

use bootc_config_host::{Capabilities, Response, cluster_with};
use bootc_config_testkit::{POLICY, create, poll, request, root, update};
use serde_json::{Value, json};

fn empty_cluster() -> Capabilities {
    cluster_with(&[] as &[&str])
}

fn no_host_call() -> Capabilities {
    Arc::new(|operation, _| panic!("the policy called {operation}"))
}

fn judge(request: &Value, settings: Value, host: Capabilities) -> Response {
    POLICY.validate(request.to_string().as_bytes(), settings.to_string().as_bytes(), host).unwrap()
}

#[track_caller]
fn warnings(response: Response) -> Vec<String> {
    assert!(response.accepted, "{response:?}");
    response.warnings.unwrap_or_default()
}

#[track_caller]
fn denied(response: Response, parts: &[&str]) -> String {
    assert!(!response.accepted, "{response:?}");
    let message = response.message.unwrap();
    assert!(
        message.len() <= 4096 && parts.iter().all(|part| message.contains(part)),
        "{parts:?} in {message}"
    );
    message
}

#[test]
fn the_module_imports_only_from_wapc_and_only_the_annotated_one_has_metadata() {
    for (file, sections) in [("policy.wasm", 0), ("annotated-policy.wasm", 1)] {
        let bytes = std::fs::read(root().join(file)).unwrap();
        let (mut modules, mut metadata) = (Vec::new(), Vec::new());
        for payload in wasmparser::Parser::new(0).parse_all(&bytes) {
            match payload.unwrap() {
                wasmparser::Payload::ImportSection(imports) => {
                    modules.extend(imports.into_imports().map(|import| import.unwrap().module))
                }
                wasmparser::Payload::CustomSection(section)
                    if section.name() == "io.kubewarden.metadata" =>
                {
                    metadata.push(
                        serde_json::from_slice::<Value>(section.data()).unwrap()["protocolVersion"]
                            .take(),
                    );
                }
                _ => {}
            }
        }
        modules.dedup();
        assert_eq!((modules, metadata), (vec!["wapc"], vec![json!("v1"); sections]));
        let without_simd =
            wasmparser::WasmFeatures::WASM2.difference(wasmparser::WasmFeatures::SIMD);
        wasmparser::Validator::new_with_features(without_simd).validate_all(&bytes).unwrap();
        assert!(bytes.len() <= 150_000 + 2000 * sections, "{file} has {} bytes", bytes.len());
    }
}

#[test]
fn the_protocol_is_v1() {
    assert_eq!(POLICY.call("protocol_version", b"", no_host_call()).unwrap(), br#""v1""#);
}

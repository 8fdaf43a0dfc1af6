//! The Kubewarden policy: waPC entry points and host calls around the core's rules.

#![cfg(target_arch = "wasm32")]

use bootc_config::PolicySettings;
use bootc_config::internal::admission::{Cluster, Verdict, review};
use bootc_config::internal::resource::{API_VERSION, KIND};
use bootc_config::internal::text::summary;
use kubewarden_policy_sdk::protocol_version_guest;
use kubewarden_policy_sdk::settings::SettingsValidationResponse;
use kubewarden_policy_sdk::wapc_guest::{CallResult, host_call, register_function};
use serde::Serialize;

/// Called by the host on each new instance, which policy-server makes for every request.
// SAFETY: waPC finds this function by its name, which nothing else in the module has.
#[allow(unsafe_code)]
#[unsafe(no_mangle)]
pub extern "C" fn wapc_init() {
    register_function("validate", validate);
    register_function("validate_settings", validate_settings);
    register_function("protocol_version", protocol_version_guest);
}

/// The SDK's type for this would link a serialiser for mutated objects, which we never send.
#[derive(Serialize)]
struct Response {
    accepted: bool,
    message: Option<String>,
    code: Option<u16>,
    warnings: Option<Vec<String>>,
}

fn validate(payload: &[u8]) -> CallResult {
    let response = match review(payload, &Host) {
        Verdict::Allow(warnings) => Response {
            accepted: true,
            message: None,
            code: None,
            warnings: Some(warnings).filter(|warnings| !warnings.is_empty()),
        },
        Verdict::Deny(message) => {
            Response { accepted: false, message: Some(message), code: Some(400), warnings: None }
        }
    };
    Ok(serde_json::to_vec(&response)?)
}

fn validate_settings(payload: &[u8]) -> CallResult {
    let message = PolicySettings::from_json(payload).err().map(|faults| summary(&faults));
    Ok(serde_json::to_vec(&SettingsValidationResponse { valid: message.is_none(), message })?)
}

/// The SDK's typed requests need k8s-openapi. Ours never carry a selector: each distinct one
/// would start a watch in the policy server that never ends.
#[derive(Serialize)]
struct Query<'a> {
    api_version: &'a str,
    kind: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    disable_cache: Option<bool>,
}

/// `name` is that of the one object to get, past the host's cache.
fn query(name: Option<&str>) -> Result<Vec<u8>, String> {
    let query =
        Query { api_version: API_VERSION, kind: KIND, name, disable_cache: name.map(|_| true) };
    serde_json::to_vec(&query).map_err(|error| error.to_string())
}

struct Host;

impl Cluster for Host {
    fn list(&self) -> Result<Vec<u8>, String> {
        host_call("kubewarden", "kubernetes", "list_resources_all", &query(None)?)
            .map_err(|error| error.to_string())
    }

    fn exists(&self, name: &str) -> Result<bool, String> {
        let Err(error) = host_call("kubewarden", "kubernetes", "get_resource", &query(Some(name))?)
        else {
            return Ok(true);
        };
        // The host tells "not found" from other failures by this text alone.
        let error = error.to_string();
        if error.contains(&format!("Cannot find {API_VERSION}/{KIND} named '{name}'")) {
            Ok(false)
        } else {
            Err(error)
        }
    }
}

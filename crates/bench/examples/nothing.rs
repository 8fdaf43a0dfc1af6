//! The baseline: a policy that allows every request without reading it.

#![cfg(target_arch = "wasm32")]

use kubewarden_policy_sdk::wapc_guest::register_function;
use kubewarden_policy_sdk::{accept_request, protocol_version_guest};

/// Called by the host on each new instance.
// SAFETY: waPC finds this function by its name, which nothing else in the module has.
#[allow(unsafe_code)]
#[unsafe(no_mangle)]
pub extern "C" fn wapc_init() {
    register_function("validate", |_| accept_request());
    register_function("validate_settings", |_| Ok(br#"{"valid": true}"#.into()));
    register_function("protocol_version", protocol_version_guest);
}

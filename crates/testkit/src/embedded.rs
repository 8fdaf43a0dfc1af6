//! The built policy, in the embedded host.

use std::sync::{Arc, LazyLock};
use std::thread::Scope;

use bootc_config_host::{Capabilities, Policy, not_found};
use serde_json::{Value, json};

use crate::webhook::review;
use crate::{CONFIGS, Cluster, Scripted, respond, root};

/// The built and annotated policy, compiled once.
pub static POLICY: LazyLock<Policy> =
    LazyLock::new(|| Policy::load(&root().join("annotated-policy.wasm")).unwrap());

/// Serves the built policy from the embedded host, for tests that must run without Kubewarden.
pub fn embedded_webhook<'s>(
    scope: &'s Scope<'s, '_>,
    cluster: &Arc<Cluster>,
    settings: Value,
) -> Scripted {
    let (policy, asked) = (&*POLICY, cluster.clone());
    let capabilities: Capabilities = Arc::new(move |_, request| {
        let path =
            request["name"].as_str().map_or(CONFIGS.into(), |name| format!("{CONFIGS}/{name}"));
        match asked.request("policy-server", "GET", &path, "") {
            (200, body) => Ok(body.into()),
            (404, _) => Err(not_found(request)),
            (_, body) => Err(body),
        }
    });
    let server = Scripted::listen(scope, Some(&cluster.tls), move |request, out| {
        let request = &serde_json::from_str::<Value>(&request.body)?["request"];
        let verdict = policy
            .validate(
                request.to_string().as_bytes(),
                settings.to_string().as_bytes(),
                capabilities.clone(),
            )
            .unwrap();
        let status = json!({"message": verdict.message, "code": verdict.code});
        let response = json!({"uid": request["uid"], "allowed": verdict.accepted, "status": status, "warnings": verdict.warnings});
        respond(out, 200, &review(response))
    });
    cluster.register_webhook(server.port());
    server
}

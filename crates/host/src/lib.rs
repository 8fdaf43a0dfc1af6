//! Runs a built policy on the crates that kwctl uses, with a new instance for each call.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow};
use serde::Deserialize;
use serde_json::{Value, json};
use wapc::WapcHost;
use wasmtime_provider::{WasmtimeEngineProviderBuilder, WasmtimeEngineProviderPre};

/// Answers a policy's Kubernetes host calls, given the operation and its request.
pub type Capabilities = Arc<dyn Fn(&str, &Value) -> Result<Vec<u8>, String> + Send + Sync>;

/// The capabilities of a cluster that stores configurations with these names.
pub fn cluster_with(names: &[impl AsRef<str>]) -> Capabilities {
    let items: Vec<_> =
        names.iter().map(|name| json!({"metadata": {"name": name.as_ref()}})).collect();
    Arc::new(move |operation, request| {
        let reply = match operation {
            "list_resources_all" => json!({"items": items}),
            "get_resource" => {
                let item = items.iter().find(|item| item["metadata"]["name"] == request["name"]);
                item.ok_or_else(|| not_found(request))?.clone()
            }
            _ => return Err(format!("unknown operation {operation}")),
        };
        Ok(reply.to_string().into())
    })
}

/// Kubewarden's error for a `get_resource` request that finds nothing.
pub fn not_found(request: &Value) -> String {
    let [version, kind, name] =
        ["api_version", "kind", "name"].map(|key| request[key].as_str().unwrap_or_default());
    format!("Cannot find {version}/{kind} named '{name}' inside of namespace 'None'")
}

/// What `validate` returns.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Response {
    /// Whether the request is allowed.
    pub accepted: bool,
    /// The reason for a denial.
    pub message: Option<String>,
    /// The HTTP status of a denial.
    pub code: Option<u16>,
    /// What kubectl would print beside its result.
    pub warnings: Option<Vec<String>>,
}

/// A compiled module.
pub struct Policy(WasmtimeEngineProviderPre);

impl Policy {
    /// Compiles the module in a file.
    pub fn load(path: &Path) -> Result<Self> {
        let bytes = std::fs::read(path)
            .with_context(|| format!("cannot read {}; `make build` makes it", path.display()))?;
        let compiled = WasmtimeEngineProviderBuilder::new().module_bytes(&bytes).build_pre();
        Ok(Self(compiled.with_context(|| format!("{} is not a waPC module", path.display()))?))
    }

    /// Calls one of the module's functions. A trap is an error.
    pub fn call(
        &self,
        function: &str,
        payload: &[u8],
        capabilities: Capabilities,
    ) -> Result<Vec<u8>> {
        let callback = move |_, binding: &str, namespace: &str, operation: &str, request: &[u8]| {
            if (binding, namespace) != ("kubewarden", "kubernetes") {
                return Err(format!("unknown capability {binding}/{namespace}").into());
            }
            Ok(capabilities(operation, &serde_json::from_slice(request)?)?)
        };
        let host = WapcHost::new(Box::new(self.0.rehydrate(None)?), Some(Box::new(callback)))?;
        host.call(function, payload)
            .map_err(|error| anyhow!("the module failed in {function}: {error}"))
    }

    /// Judges the JSON of an AdmissionReview's `request`. Neither argument is checked here: that
    /// is the policy's job.
    pub fn validate(
        &self,
        request: &[u8],
        settings: &[u8],
        capabilities: Capabilities,
    ) -> Result<Response> {
        let payload = [br#"{"settings":"#, settings, br#","request":"#, request, b"}"].concat();
        Ok(serde_json::from_slice(&self.call("validate", &payload, capabilities)?)?)
    }
}

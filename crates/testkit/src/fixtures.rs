//! The manifests and admission requests that tests start from.

use serde_json::{Value, json};

/// The first four lines of a configuration called `cluster`.
pub const HEAD: &str =
    "apiVersion: node.bootc.dev/v1alpha1\nkind: BootcOperatorConfig\nmetadata:\n  name: cluster\n";

/// A manifest whose seventh line sets the daemon's period.
pub fn with_period(value: &str) -> String {
    format!("{HEAD}spec:\n  daemon:\n    statusPollPeriodSeconds: {value}\n")
}

/// A `spec` that sets the daemon's period.
pub fn poll(seconds: impl Into<Value>) -> Value {
    json!({"daemon": {"statusPollPeriodSeconds": seconds.into()}})
}

/// A configuration.
pub fn config(name: &str, spec: Value) -> Value {
    json!({"apiVersion": "node.bootc.dev/v1alpha1", "kind": "BootcOperatorConfig", "metadata": {"name": name}, "spec": spec})
}

/// The `request` of an AdmissionReview for a configuration.
pub fn request(operation: &str, object: Value, old: Value) -> Value {
    let kind =
        json!({"group": "node.bootc.dev", "version": "v1alpha1", "kind": "BootcOperatorConfig"});
    json!({"kind": kind, "operation": operation, "object": object, "oldObject": old})
}

/// The request that creates a configuration.
pub fn create(name: &str, spec: Value) -> Value {
    request("CREATE", config(name, spec), Value::Null)
}

/// The request that changes the `spec` of `cluster`.
pub fn update(old: Value, new: Value) -> Value {
    request("UPDATE", config("cluster", new), config("cluster", old))
}

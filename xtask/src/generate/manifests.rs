//! The chart's schema, and the plain manifests that the chart renders.

use std::process::Command;

use anyhow::Result;
use bootc_config::internal::resource::{API_VERSION, COMPONENTS, DEFAULT_NAME, KIND};
use bootc_config::internal::schema::settings_schema;
use serde_json::{Map, Value, json};

use super::{NOTICE, description, field_schema};
use crate::support::output;

pub const CHART: &str = "deploy/chart";

pub fn values_schema() -> Value {
    let closed = |properties: Value| {
        let required: Vec<_> = properties.as_object().into_iter().flat_map(Map::keys).collect();
        json!({"type": "object", "additionalProperties": false, "required": required, "properties": properties})
    };
    let mut settings = settings_schema();
    let draft = settings.as_object_mut().and_then(|schema| schema.remove("$schema"));
    let of_name = &settings["properties"]["requiredName"];
    let name =
        json!({"type": "string", "maxLength": of_name["maxLength"], "pattern": of_name["pattern"]});
    let namespace =
        json!({"type": "string", "maxLength": 63, "pattern": "^[a-z0-9]([-a-z0-9]*[a-z0-9])?$"});
    let address =
        r"(registry://)?[A-Za-z0-9][A-Za-z0-9.-]*(:[0-9]+)?(/[a-z0-9]+([._-]+[a-z0-9]+)*)+";
    let (tag, digest) = (r":\w[\w.-]{0,127}", "@sha256:[0-9a-f]{64}");
    let mut schema = closed(json!({
        "crd": closed(json!({"install": {"type": "boolean"}})),
        "workloads": closed(json!({"namespace": namespace, "controllerServiceAccount": name, "daemonServiceAccount": name})),
        "policyServer": closed(json!({"name": name, "namespace": namespace, "serviceAccount": name})),
        "auditScanner": closed(json!({"namespace": namespace, "serviceAccount": name})),
    }));
    schema["$schema"] = json!(draft);
    // The template refuses an empty one, in plainer words than a schema has.
    schema["properties"]["module"] =
        json!({"type": "string", "pattern": format!("^({address}({tag}|({tag})?{digest}))?$")});
    schema["properties"]["settings"] = settings;
    // Helm adds this to the values of a chart that another depends on.
    schema["properties"]["global"] = json!({"type": "object"});
    schema
}

/// The names and contents of the manifests, for the policy at `module`.
pub fn plain(module: &str) -> Result<[(&'static str, String); 4]> {
    let [crd, rbac, policy] =
        ["crd", "workload-rbac", "policy"].map(|template| render(template, module));
    let (crd, rbac, policy) = (crd?, rbac?, policy?);
    let file = |about: &str, body: &str| format!("# {NOTICE}\n# {about}\n{body}");
    Ok([
        (
            "install.yaml",
            file(
                "The CRD and the workloads' RBAC. Deleting the CRD deletes the configuration.",
                &(crd + &rbac),
            ),
        ),
        ("rbac.yaml", file("The workloads' RBAC, for a bootc-operator that ships the CRD.", &rbac)),
        (
            "policy.yaml",
            file(
                "The policy and Kubewarden's RBAC. Check `module` first: a bad one stops the policy server.",
                &policy,
            ),
        ),
        ("operator-config.yaml", example()),
    ])
}

/// Parsed and written again, so that the result does not depend on Helm's version.
fn render(template: &str, module: &str) -> Result<String> {
    let text =
        output(Command::new("helm").args(["template", CHART, "--kube-version=1.34.3"]).args([
            format!("--set-string=module={module}"),
            format!("--show-only=templates/{template}.yaml"),
        ]))?;
    let mut rendered = String::new();
    for mut object in serde_saphyr::from_multiple::<Value>(&text)? {
        // The only one is for Helm.
        object["metadata"].as_object_mut().and_then(|metadata| metadata.remove("annotations"));
        rendered += &format!("---\n{}", serde_saphyr::to_string(&object)?);
    }
    Ok(rendered)
}

fn example() -> String {
    let mut text = format!(
        "# The defaults. Copy this file and edit the copy; no install or upgrade ever applies it.\n\
         apiVersion: {API_VERSION}\nkind: {KIND}\nmetadata:\n  name: {DEFAULT_NAME}\nspec:\n"
    );
    for component in COMPONENTS {
        text += &format!("  {}:\n", component.key);
        for field in component.fields() {
            let schema = field_schema(field);
            text += &format!(
                "    # {}\n    {}: {}\n",
                description(&schema),
                field.key,
                schema["default"]
            );
        }
    }
    text
}

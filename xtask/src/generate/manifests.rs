//! The chart's schema, and the plain manifests that the chart renders.

use std::process::Command;

use anyhow::Result;
use bootc_config::internal::resource::{
    API_VERSION, COMPONENTS, DEFAULT_NAME, FIELDS, Field, INSECURE_REGISTRY, KIND,
};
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
    let of_namespace = &settings["properties"]["workloadNamespace"];
    let namespace = json!({"type": "string", "maxLength": of_namespace["maxLength"], "pattern": of_namespace["pattern"]});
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
    // Values that were stored with 0.1.0 lack these, so none is required.
    let optional = |properties: Value| json!({"type": "object", "additionalProperties": false, "properties": properties});
    let (switch, text) = (json!({"type": "boolean"}), json!({"type": "string"}));
    let texts = json!({"type": "object", "additionalProperties": text});
    let quantities =
        json!({"type": "object", "additionalProperties": {"type": ["string", "number"]}});
    let toleration = optional(json!({
        "key": text, "operator": text, "value": text, "effect": text, "tolerationSeconds": {"type": "integer"},
    }));
    let duration = r"^\+?(0|(([0-9]+\.?[0-9]*|\.[0-9]+)(ns|us|µs|μs|ms|s|m|h))+)$";
    let rollout = json!({
        "enabled": switch, "schedule": text, "image": text, "deployment": text, "daemonSet": text,
        "imagePullSecrets": {"type": "array", "items": closed(json!({"name": name}))},
        "wait": {"anyOf": [{"const": 0}, {"type": "string", "pattern": duration}]},
        "force": switch, "nodeSelector": texts, "tolerations": {"type": "array", "items": toleration},
        "resources": optional(json!({"requests": quantities, "limits": quantities})),
    });
    schema["properties"]["workloads"]["properties"]["guardFlags"] = switch.clone();
    for (key, value) in [
        ("enabled", switch.clone()),
        ("mode", json!({"enum": ["protect", "monitor"]})),
        ("failurePolicy", json!({"enum": ["Fail", "Ignore"]})),
        ("timeoutSeconds", json!({"type": "integer", "minimum": 1, "maximum": 30})),
        ("commonLabels", texts.clone()),
        ("commonAnnotations", texts),
        ("kubewarden", optional(json!({"enabled": switch}))),
        ("admissionPolicy", optional(json!({"enabled": switch}))),
        ("doctor", optional(json!({"clusterRole": switch}))),
        ("rollout", optional(rollout)),
    ] {
        schema["properties"][key] = value;
    }
    // Helm adds this to the values of a chart that another depends on.
    schema["properties"]["global"] = json!({"type": "object"});
    schema
}

/// What the chart builds its CEL expressions from.
pub fn declaration() -> Value {
    let describe = |field: &Field| {
        let schema = field_schema(field);
        json!({"section": field.section, "key": field.key, "default": schema["default"], "minimum": schema["minimum"], "maximum": schema["maximum"]})
    };
    let sections = COMPONENTS.iter().map(|it| json!({"path": format!("spec.{}", it.key), "keys": it.fields().map(|field| field.key).collect::<Vec<_>>()}));
    let spec =
        json!({"path": "spec", "keys": COMPONENTS.iter().map(|it| it.key).collect::<Vec<_>>()});
    json!({
        "components": spec["keys"],
        "fields": FIELDS.iter().map(describe).collect::<Value>(),
        "insecureRegistry": FIELDS.iter().find(|field| field.name == INSECURE_REGISTRY).map(describe),
        "maps": sections.chain([spec]).collect::<Value>(),
    })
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
        let annotations =
            object.pointer_mut("/metadata/annotations").and_then(Value::as_object_mut);
        annotations.and_then(|all| all.remove("helm.sh/resource-policy"));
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

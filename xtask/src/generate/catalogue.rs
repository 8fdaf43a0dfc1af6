//! The files that describe the policy to Artifact Hub and to Kubewarden's user interface.

use anyhow::Result;
use bootc_config::internal::schema::settings_schema;
use serde_json::{Value, json};

use super::{choices, description, properties, type_of, yaml};
use crate::annotate::METADATA;
use crate::registry::Registry;
use crate::support::read_yaml;

/// Artifact Hub requires a date. A fixed one keeps the file reproducible.
const CREATED: &str = "2026-12-25T00:00:00Z";

pub fn artifact_hub(registry: &Registry) -> Result<String> {
    let metadata = read_yaml(METADATA)?;
    let note = |key: &str| metadata["annotations"][key].as_str().unwrap_or_default();
    let image = registry.tagged();
    yaml(&json!({
        "name": note("io.kubewarden.policy.title"),
        "version": note("io.kubewarden.policy.version"),
        "displayName": note("io.artifacthub.displayName"),
        "description": note("io.kubewarden.policy.description"),
        "license": note("io.kubewarden.policy.license"),
        "readme": note("io.kubewarden.policy.usage"),
        "keywords": note("io.artifacthub.keywords").split(", ").collect::<Vec<_>>(),
        "createdAt": CREATED,
        "containersImages": [{"name": "policy", "image": image}],
        "install": format!(
            "Install the release's Helm chart, which also grants the RBAC that the policy needs.\n\
             To look at the module first:\n\n    kwctl pull registry://{image}\n"
        ),
        "annotations": {
            "kubewarden/mutation": metadata["mutating"].to_string(),
            "kubewarden/resources": note("io.artifacthub.resources"),
            "kubewarden/rules": serde_saphyr::to_string(&metadata["rules"])?,
            "kubewarden/contextAwareResources": serde_saphyr::to_string(&metadata["contextAwareResources"])?,
            "kubewarden/questions-ui": serde_saphyr::to_string(&question_list())?,
        },
    }))
}

pub fn questions() -> Result<String> {
    yaml(&question_list())
}

fn question_list() -> Value {
    let mut questions = Vec::new();
    for (key, schema) in properties(&settings_schema()) {
        match type_of(schema) {
            "object" => questions.extend(
                properties(schema)
                    .map(|(inner, schema)| question(&format!("{key}.{inner}"), schema)),
            ),
            _ => questions.push(question(key, schema)),
        }
    }
    json!({"questions": questions})
}

fn question(variable: &str, schema: &Value) -> Value {
    let mut question = json!({
        "variable": variable,
        "label": variable,
        "description": description(schema),
        "group": "Settings",
        "required": false,
        "type": type_of(schema).replace("integer", "int"),
    });
    if !choices(schema).is_empty() {
        question["type"] = json!("enum");
        question["options"] = json!(choices(schema));
    }
    for (theirs, ours) in [("default", "default"), ("min", "minimum"), ("max", "maximum")] {
        if !schema[ours].is_null() {
            question[theirs] = schema[ours].clone();
        }
    }
    question
}

//! The CRD and the JSON Schemas, generated from the Rust types.

use std::borrow::Cow;

use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde_json::{Map, Value, json};

use crate::model::{Bounds, COMPONENTS, FIELDS, Field, Period, PolicySettings, Spec};
use crate::syntax::identity::{API_VERSION, CRD_NAME, GROUP, KIND, PLURAL, VERSION};
use crate::syntax::names::{MAX_NAME, NAME_PATTERN};

const DRAFT: &str = "http://json-schema.org/draft-07/schema#";
const ABOUT: &str = "Settings that bootc-operator's controller and daemons read when they start. \
                     A cluster may hold at most one, under any name.";

impl JsonSchema for Period {
    fn schema_name() -> Cow<'static, str> {
        "Period".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": "integer", "format": "int32", "minimum": Period::MIN, "maximum": Period::MAX})
    }
}

/// The CustomResourceDefinition.
pub fn crd() -> Value {
    let mut spec = spec();
    // A structural schema prunes unknown fields, and may not say so with this keyword.
    each_schema(&mut spec, &|schema| {
        schema.remove("additionalProperties");
    });
    let text = json!({"type": "string"});
    let column = |field: &Field| {
        let kind = if field.is_period() { "integer" } else { "boolean" };
        json!({"name": field.flag, "type": kind, "jsonPath": format!(".{}", field.path())})
    };
    // With any column of its own, a resource loses the age unless it asks for it.
    let age = json!({"name": "Age", "type": "date", "jsonPath": ".metadata.creationTimestamp"});
    let columns: Value = FIELDS.iter().map(column).chain([age]).collect();
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": CRD_NAME},
        "spec": {
            "group": GROUP,
            "scope": "Cluster",
            "names": {"kind": KIND, "listKind": format!("{KIND}List"), "plural": PLURAL, "singular": KIND.to_lowercase()},
            "versions": [{
                "name": VERSION,
                "served": true,
                "storage": true,
                "additionalPrinterColumns": columns,
                "schema": {"openAPIV3Schema": {
                    "description": ABOUT,
                    "type": "object",
                    "required": ["spec"],
                    "properties": {"apiVersion": text, "kind": text, "metadata": {"type": "object"}, "spec": spec},
                }},
            }],
        },
    })
}

/// The JSON Schema of a manifest, for editors.
pub fn resource_schema() -> Value {
    let mut spec = spec();
    each_schema(&mut spec, &for_json_schema);
    spec["type"] = json!("object");
    json!({
        "$schema": DRAFT,
        "title": KIND,
        "description": ABOUT,
        "type": "object",
        "additionalProperties": false,
        "required": ["apiVersion", "kind", "metadata", "spec"],
        "properties": {
            "apiVersion": {"const": API_VERSION},
            "kind": {"const": KIND},
            "metadata": {
                "type": "object",
                "required": ["name"],
                "properties": {"name": {"type": "string", "maxLength": MAX_NAME, "pattern": NAME_PATTERN}},
            },
            "spec": spec,
        },
    })
}

/// The JSON Schema of the policy's settings. It cannot say that `min` is at most `max`.
pub fn settings_schema() -> Value {
    let mut schema = inline::<PolicySettings>();
    let properties = &mut schema["properties"];
    properties["requiredName"]["maxLength"] = json!(MAX_NAME);
    properties["requiredName"]["pattern"] = json!(NAME_PATTERN);
    properties["workloadNamespace"]["maxLength"] = json!(63);
    properties["workloadNamespace"]["pattern"] = json!("^[a-z0-9]([-a-z0-9]*[a-z0-9])?$");
    for field in FIELDS.iter().filter(|field| field.is_period()) {
        properties[field.key] = inline::<Bounds>();
        properties[field.key]["description"] =
            json!(format!("Bounds on `{}`, applied after defaults.", field.path()));
    }
    each_schema(&mut schema, &for_json_schema);
    schema["$schema"] = json!(DRAFT);
    schema
}

/// The JSON Schema of `.bootc-config.yaml`. It cannot say that each path must exist.
#[cfg(feature = "manifest")]
pub fn clusters_schema() -> Value {
    let mut schema = inline::<super::repository::clusters_file::ClustersFile>();
    schema["$schema"] = json!(DRAFT);
    schema["title"] = json!("bootc-config clusters");
    schema
}

fn spec() -> Value {
    let mut spec = inline::<Spec>();
    spec["description"] = json!("The settings. An omitted field takes its default.");
    for component in COMPONENTS {
        spec["properties"][component.key]["default"] = json!({});
    }
    spec
}

fn inline<T: JsonSchema>() -> Value {
    let settings = SchemaSettings::draft07().with(|settings| {
        settings.inline_subschemas = true;
        settings.meta_schema = None;
    });
    let mut schema = settings.into_generator().into_root_schema_for::<T>();
    schema.remove("title");
    schema.to_value()
}

/// A null counts as omitted, and `int32` is OpenAPI's word, which strict validators refuse.
fn for_json_schema(schema: &mut Map<String, Value>) {
    schema.remove("format");
    if let Some(name @ Value::String(_)) = schema.get_mut("type") {
        *name = json!([name, "null"]);
    }
    if let Some(Value::Array(choices)) = schema.get_mut("enum") {
        choices.push(Value::Null);
    }
}

fn each_schema(schema: &mut Value, change: &dyn Fn(&mut Map<String, Value>)) {
    let Value::Object(schema) = schema else { return };
    change(schema);
    if let Some(Value::Object(properties)) = schema.get_mut("properties") {
        properties.values_mut().for_each(|property| each_schema(property, change));
    }
}

//! What Kubernetes means by a CRD's OpenAPI schema, said in JSON Schema draft 4.

use serde_json::{Map, Value as Json, json};

/// These mean the same in both.
const COMMON: [&str; 15] = [
    "type",
    "enum",
    "pattern",
    "minimum",
    "maximum",
    "exclusiveMinimum",
    "exclusiveMaximum",
    "multipleOf",
    "minLength",
    "maxLength",
    "minItems",
    "maxItems",
    "minProperties",
    "maxProperties",
    "uniqueItems",
];

pub(super) fn to_json_schema(openapi: &Json) -> Json {
    let entries = openapi.as_object().into_iter().flatten();
    let translated = entries.filter_map(|(keyword, value)| {
        let value = match (&**keyword, value) {
            ("properties", Json::Object(properties)) => properties
                .iter()
                .map(|(key, schema)| (key.clone(), to_json_schema(schema)))
                .collect(),
            ("items" | "additionalProperties" | "not", Json::Object(_)) => to_json_schema(value),
            ("allOf" | "anyOf" | "oneOf", Json::Array(schemas)) => {
                schemas.iter().map(to_json_schema).collect()
            }
            // The server fills in defaults first.
            ("required", Json::Array(keys)) => {
                let lacks_default = |key: &&Json| {
                    openapi["properties"][key.as_str().unwrap_or_default()].get("default").is_none()
                };
                Some(keys.iter().filter(lacks_default).cloned().collect::<Json>())
                    .filter(|keys| *keys != json!([]))?
            }
            ("format", _) if value == "date-time" => value.clone(),
            _ if COMMON.contains(&&**keyword) => value.clone(),
            _ => return None,
        };
        Some((keyword.clone(), value))
    });
    let mut schema: Map<_, _> = translated.collect();
    let mut imply = |keyword: &str, value: Json| _ = schema.entry(keyword).or_insert(value);
    let is_open = openapi["x-kubernetes-preserve-unknown-fields"] == true
        || openapi["x-kubernetes-embedded-resource"] == true
        || openapi["additionalProperties"] == true;
    if openapi["type"] == "object" && !is_open {
        imply("additionalProperties", json!(false));
    }
    if openapi["x-kubernetes-int-or-string"] == true {
        imply("type", json!(["integer", "string"]));
    }
    if openapi["x-kubernetes-list-type"] == "set" {
        imply("uniqueItems", json!(true));
    }
    if openapi["format"] == "int32" {
        imply("minimum", json!(i32::MIN));
        imply("maximum", json!(i32::MAX));
    }
    if let (true, Some(name @ Json::String(_))) =
        (openapi["nullable"] == true, schema.get_mut("type"))
    {
        *name = json!([name, "null"]);
    }
    schema.into()
}

/// The server drops a null in a map before it validates.
pub(super) fn prune_nulls(value: &mut Json) {
    match value {
        Json::Object(map) => {
            map.retain(|_, value| !value.is_null());
            map.values_mut().for_each(prune_nulls);
        }
        Json::Array(items) => items.iter_mut().for_each(prune_nulls),
        _ => {}
    }
}

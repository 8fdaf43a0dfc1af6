//! The TypeScript types that depend on the fields, the settings and the codes.

use bootc_config::Code;
use bootc_config::internal::resource::FIELDS;
use bootc_config::internal::schema::{resource_schema, settings_schema};
use serde_json::Value;

use super::{NOTICE, choices, description, field_schema, properties, type_of};

pub fn declarations() -> String {
    let spec = type_name(&resource_schema()["properties"]["spec"], false, "");
    let settings = type_name(&settings_schema(), true, "");
    let resolved = FIELDS.iter().map(|field| {
        format!("  \"{}\": {};\n", field.name, type_name(&field_schema(field), false, ""))
    });
    let resolved: String = resolved.collect();
    let codes: String = Code::ALL.iter().map(|(code, _)| format!("\n  | \"{code}\"")).collect();
    format!(
        "// {NOTICE}

/** The `spec` of a configuration, after defaults. */
export interface Spec {spec}

/** The policy's settings. */
export interface PolicySettings {settings}

/** What the workloads run with, by path below `spec`. Periods are in seconds. */
export interface Values {{\n{resolved}}}

/** The kind of a diagnostic. A later release may add more. */
export type Code ={codes};
"
    )
}

fn type_name(schema: &Value, optional: bool, indent: &str) -> String {
    match (type_of(schema), choices(schema)) {
        ("integer", _) => "number".into(),
        ("boolean", _) => "boolean".into(),
        ("string", choices) if choices.is_empty() => "string".into(),
        ("string", choices) => format!("\"{}\"", choices.join("\" | \"")),
        _ => {
            let inner = format!("{indent}  ");
            let mark = if optional { "?" } else { "" };
            let members = properties(schema).map(|(key, member)| {
                format!(
                    "{inner}/** {} */\n{inner}{key}{mark}: {};\n",
                    description(member),
                    type_name(member, optional, &inner)
                )
            });
            format!("{{\n{}{indent}}}", members.collect::<String>())
        }
    }
}

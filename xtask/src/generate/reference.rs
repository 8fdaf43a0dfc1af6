//! The reference page.

use bootc_config::Code;
use bootc_config::internal::resource::{API_VERSION, FIELDS, KIND, PLURAL};
use bootc_config::internal::schema::settings_schema;

use super::{NOTICE, choices, description, field_schema, properties, type_of};

pub fn page() -> String {
    let fields = table(FIELDS.iter().map(|field| {
        let schema = field_schema(field);
        let kind = if field.is_period() { "period" } else { type_of(&schema) };
        format!(
            "`{}` | {kind} | {} | `--{}` | {}",
            field.name,
            schema["default"],
            field.flag,
            description(&schema)
        )
    }));
    let settings = table(properties(&settings_schema()).map(|(key, schema)| {
        let values = match (type_of(schema), choices(schema)) {
            ("object", _) => "`{min, max}`, each an optional period".into(),
            (name, choices) if choices.is_empty() => name.into(),
            (_, choices) => format!("`{}`", choices.join("`, `")),
        };
        let default = schema.get("default").filter(|default| !default.is_null());
        let default = default.map_or("none".into(), |default| {
            format!("`{}`", default.to_string().trim_matches('"'))
        });
        format!("`{key}` | {values} | {default} | {}", description(schema))
    }));
    let codes =
        table(Code::ALL.iter().map(|(code, meaning)| format!("`{code}` | {}", meaning.trim())));
    format!(
        "<!-- {NOTICE} -->
# Reference

## The resource

`{KIND}` (`{PLURAL}`) is in `{API_VERSION}`.
It is cluster-scoped and optional. It may have any valid name, and a cluster may hold at most one.
`spec` is required.

| Field under `spec` | Type | Default | Workload flag | Meaning |
|---|---|---|---|---|
{fields}
A period is a whole number of seconds from 1 to 2147483647. `300.0` and `3e2` are whole; `1.5`,
`\"300\"` and `\"5m\"` are not periods. A null section or field counts as omitted. Keys are
case-sensitive.

## Policy settings

Empty or null settings are valid. An unknown key, a bad name or `min` above `max` is refused.

| Setting | Values | Default | Effect |
|---|---|---|---|
{settings}
## Diagnostics

Each has `severity` (`error` or `warning`), `code`, `path`, `message` and `help`, and for a file also
`file`, `line`, `column`, `endLine` and `endColumn`. Columns count characters from 1, and the end is just
after the last one. Where they apply, there are also `replacement` (the text for that place, if the fix
is certain), `template` (Helm's source) and `related` (a second place).

Match on `code` and `path`: the wording may change, and a later release may add codes.

| Code | Meaning |
|---|---|
{codes}"
    )
}

fn table(rows: impl Iterator<Item = String>) -> String {
    rows.map(|row| format!("| {row} |\n")).collect()
}

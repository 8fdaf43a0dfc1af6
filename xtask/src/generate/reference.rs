//! The reference page.

use bootc_config::Code;
use bootc_config::internal::resource::{API_VERSION, FIELDS, KIND, PLURAL};
use bootc_config::internal::schema::settings_schema;

use super::{NOTICE, choices, description, field_schema, properties, type_of};

/// Their names say all that their descriptions do.
const PLAIN_CODES: &[Code] = &[
    Code::Required,
    Code::WrongType,
    Code::OutOfRange,
    Code::UnknownField,
    Code::DuplicateKey,
    Code::MultipleConfigs,
    Code::InsecureRegistry,
    Code::RestartRequired,
    Code::SingletonUnchecked,
    Code::CrdMissing,
    Code::Forbidden,
    Code::Unauthenticated,
    Code::TimedOut,
    Code::MalformedReply,
    Code::ServerWarning,
];

pub fn page() -> String {
    let fields = FIELDS.iter().map(|field| {
        let (schema, name, flag) = (field_schema(field), field.name, field.flag);
        format!("| `{name}` | {} | `--{flag}` | {} |\n", schema["default"], description(&schema))
    });
    let schema = settings_schema();
    let settings = properties(&schema).map(|(key, schema)| {
        let values = match (type_of(schema), choices(schema)) {
            ("object", _) => "`{min, max}`".into(),
            (name, choices) if choices.is_empty() => name.into(),
            (_, choices) => format!("`{}`", choices.join("`, `")),
        };
        let default = schema.get("default").filter(|default| !default.is_null());
        let default = default.map(|it| format!("; default `{}`", it.to_string().trim_matches('"')));
        format!("- `{key}` ({values}{}): {}\n", default.unwrap_or_default(), description(schema))
    });
    let explained = Code::ALL.iter().filter(|(code, _)| !PLAIN_CODES.contains(code));
    let explained = explained.map(|(code, meaning)| format!("- `{code}`: {}\n", meaning.trim()));
    let (fields, settings, explained): (String, String, String) =
        (fields.collect(), settings.collect(), explained.collect());
    let plain = PLAIN_CODES.iter().map(|code| format!("`{code}`")).collect::<Vec<_>>().join(", ");
    format!(
        "<!-- {NOTICE} -->
# Reference

## The resource

`{KIND}` (`{PLURAL}`, `{API_VERSION}`) is cluster-scoped and optional.
A cluster may hold one, under any valid name. `spec` is required.

| Field under `spec` | Default | Workload flag | Meaning |
|---|---|---|---|
{fields}
A period is a whole number of seconds from 1 to 2147483647. `300.0` and `3e2` are whole; `1.5`,
`\"300\"` and `\"5m\"` are not periods. Null counts as omitted. Keys are case-sensitive.

## Policy settings

Every setting is optional. An unknown key, a bad name or `min` above `max` is refused.

{settings}
## Diagnostics

A diagnostic has `severity` (`error` or `warning`), `code`, `path`, `message` and `help`. In a file it has
`file`, `line`, `column`, `endLine` and `endColumn`, which count characters from 1; the end is exclusive.
It may have `replacement` (a certain fix), `template` (Helm's source) and `related` (a second place).
Match on `code` and `path`: wording may change, and releases may add codes.

The codes are {plain}, and:

{explained}"
    )
}

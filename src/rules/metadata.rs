//! What the API server checks in `metadata`, for files that have not reached it yet.

use super::suggest;
use crate::document::{Data, Node, unknown_entries};
use crate::report::{Code, Diagnostic, Findings, Span, join, quote};
use crate::syntax::names;
use crate::syntax::timestamp::is_timestamp;

const MAX_ANNOTATION_BYTES: usize = 256 << 10;

enum Shape {
    Any,
    Bool,
    Integer,
    Text,
    /// Text that must be present and not empty.
    Needed,
    /// Text that passes a rule.
    Ruled(fn(&str) -> Result<(), Diagnostic>),
    ListOf(&'static Shape),
    Object(&'static [(&'static str, Shape)]),
    /// A rule for the keys, and the shape of the values.
    MapOf(fn(&str) -> Result<(), Diagnostic>, &'static Shape),
}

const OWNER: Shape = Shape::Object(&[
    ("apiVersion", Shape::Needed),
    ("kind", Shape::Needed),
    ("name", Shape::Needed),
    ("uid", Shape::Needed),
    ("controller", Shape::Bool),
    ("blockOwnerDeletion", Shape::Bool),
]);
const MANAGER: Shape = Shape::Object(&[
    ("manager", Shape::Text),
    ("operation", Shape::Text),
    ("apiVersion", Shape::Text),
    ("time", Shape::Ruled(timestamp)),
    ("fieldsType", Shape::Text),
    ("fieldsV1", Shape::Any),
    ("subresource", Shape::Text),
]);
const METADATA: Shape = Shape::Object(&[
    ("name", Shape::Ruled(name)),
    ("labels", Shape::MapOf(qualified, &Shape::Ruled(label_value))),
    ("annotations", Shape::MapOf(|key| qualified(&key.to_ascii_lowercase()), &Shape::Text)),
    ("finalizers", Shape::ListOf(&Shape::Ruled(qualified))),
    ("generateName", Shape::Ruled(prefix)),
    // The server clears it for a cluster-scoped kind, whatever it says.
    ("namespace", Shape::Text),
    ("selfLink", Shape::Text),
    ("uid", Shape::Text),
    ("resourceVersion", Shape::Text),
    ("generation", Shape::Integer),
    ("creationTimestamp", Shape::Ruled(timestamp)),
    ("deletionTimestamp", Shape::Ruled(timestamp)),
    ("deletionGracePeriodSeconds", Shape::Integer),
    ("ownerReferences", Shape::ListOf(&OWNER)),
    ("managedFields", Shape::ListOf(&MANAGER)),
]);

pub(crate) fn check(object: &Node<'_>, findings: &mut Findings) {
    let Some(metadata) = object.get("metadata") else { return };
    conform(metadata, &METADATA, "metadata", findings);

    let mut refuse = |key: &str, code, message: &str, help: &str| {
        let span = metadata.entry(key).map(|entry| entry.key_span).unwrap_or_default();
        findings
            .push(Diagnostic::error(code, message).path(join("metadata", key)).help(help).at(span));
    };
    let annotations = metadata.get("annotations").map(Node::entries).unwrap_or_default();
    let bytes: usize = annotations
        .iter()
        .map(|entry| entry.key.len() + entry.value.text().map_or(0, str::len))
        .sum();
    if bytes > MAX_ANNOTATION_BYTES {
        refuse(
            "annotations",
            Code::TooLarge,
            "the annotations exceed 256 KiB",
            "shorten or remove some",
        );
    }
    let list = |key| metadata.list_at(key).iter();
    let has = |finalizer| list("finalizers").any(|node| node.text() == Some(finalizer));
    if has("orphan") && has("foregroundDeletion") {
        refuse(
            "finalizers",
            Code::InvalidValue,
            "orphan contradicts foregroundDeletion",
            "keep one",
        );
    }
    let controls = |owner: &&Node<'_>| {
        owner.get("controller").is_some_and(|node| matches!(node.data, Data::Bool(true)))
    };
    if list("ownerReferences").filter(controls).count() > 1 {
        refuse(
            "ownerReferences",
            Code::InvalidValue,
            "more than one owner is the controller",
            "keep one",
        );
    }
}

/// `generateName` will not do: kubectl cannot apply it, and each create would add a configuration.
pub(crate) fn require_name(object: &Node<'_>, findings: &mut Findings) {
    let stated = object.get("metadata").and_then(|metadata| metadata.get("name"));
    if stated.is_none_or(|name| name.text() == Some("")) {
        let place = object.entry("metadata").map_or(object.span, |entry| entry.key_span);
        let fault = Diagnostic::error(Code::Required, "a configuration needs a fixed name");
        findings
            .push(fault.path("metadata.name").help("write name: cluster under metadata").at(place));
    }
}

fn conform(node: &Node<'_>, shape: &Shape, path: &str, findings: &mut Findings) {
    let mut fault = |fault: Diagnostic, span: Span| findings.push(fault.path(path).at(span));
    match (shape, &node.data) {
        (Shape::Any, _) | (Shape::Bool, Data::Bool(_)) | (Shape::Integer, Data::Int { .. }) => {}
        (Shape::Integer, Data::Float(value)) if value.trunc() == *value && value.abs() < 9e18 => {}
        (Shape::Text, Data::Null) | (Shape::Text | Shape::Needed, Data::Text(_)) => {}
        // In a list or map, the server reads a null as empty text.
        (Shape::Ruled(rule), Data::Text(_) | Data::Null) => {
            if let Err(broken) = rule(node.text().unwrap_or_default()) {
                fault(broken, node.span);
            }
        }
        (Shape::ListOf(shape), Data::List(items)) => {
            for (index, item) in items.iter().enumerate() {
                conform(item, shape, &format!("{path}[{index}]"), findings);
            }
        }
        (Shape::MapOf(key_rule, shape), Data::Map(entries)) => {
            for entry in entries.iter() {
                let path = join(path, &entry.key);
                findings
                    .ok(key_rule(&entry.key)
                        .map_err(|broken| broken.path(&path).at(entry.key_span)));
                conform(&entry.value, shape, &path, findings);
            }
        }
        (Shape::Object(fields), Data::Map(_)) => object(node, fields, path, findings),
        _ => {
            let (expected, help) = match shape {
                Shape::Bool => ("true or false", "write true or false"),
                Shape::Integer => ("a whole number", "write a whole number, without quotes"),
                Shape::ListOf(_) => ("a list", "start each item with '- '"),
                Shape::Object(_) | Shape::MapOf(..) => ("an object", "write key: value pairs"),
                _ => ("a string", "put it in quotes"),
            };
            fault(node.wrong_type(expected).help(help), node.span);
        }
    }
}

fn object(node: &Node<'_>, fields: &[(&str, Shape)], path: &str, findings: &mut Findings) {
    let known: Vec<_> = fields.iter().map(|(key, _)| *key).collect();
    for entry in unknown_entries(node, path, &known, None, findings) {
        findings.push(suggest::misplaced(entry, node, path, &known));
    }
    for (key, shape) in fields {
        let value = node.get(key);
        if matches!(shape, Shape::Needed) && value.is_none_or(|value| value.text() == Some("")) {
            let fault =
                Diagnostic::error(Code::Required, "required").help(format!("state the {key}"));
            findings.push(fault.path(join(path, key)).at(node.span));
        } else if let Some(value) = value {
            conform(value, shape, &join(path, key), findings);
        }
    }
}

fn name(text: &str) -> Result<(), Diagnostic> {
    if text.is_empty() || names::is_subdomain(text) { Ok(()) } else { Err(names::bad_name(text)) }
}

fn prefix(text: &str) -> Result<(), Diagnostic> {
    let stem = text.strip_suffix('-').filter(|stem| !stem.is_empty());
    name(&stem.map_or(text.into(), |stem| format!("{stem}a"))).map_err(|_| names::bad_name(text))
}

fn rule(passes: bool, text: &str, what: &str, help: &str) -> Result<(), Diagnostic> {
    match passes {
        true => Ok(()),
        false => Err(Diagnostic::error(
            Code::InvalidValue,
            format!("{} is not a valid {what}", quote(text)),
        )
        .help(help)),
    }
}

const WORD: &str =
    "use at most 63 letters, digits, '-', '_' and '.', with a letter or digit at each end";

fn qualified(text: &str) -> Result<(), Diagnostic> {
    let help = format!("{WORD}, after an optional lower-case prefix such as example.com/");
    rule(names::is_qualified(text), text, "key", &help)
}

fn label_value(text: &str) -> Result<(), Diagnostic> {
    rule(names::is_label_value(text), text, "label value", WORD)
}

fn timestamp(text: &str) -> Result<(), Diagnostic> {
    rule(is_timestamp(text), text, "time", "remove it, or write it as 2026-01-31T12:00:00Z")
}

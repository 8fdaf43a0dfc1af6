//! Finds the configurations in a document, among Lists and other kinds.

use crate::document::Node;
use crate::report::{Code, Diagnostic, Findings, quote};
use crate::syntax::identity::{API_VERSION, GROUP, KIND};
use crate::syntax::spelling::{fold, typos};

/// Is given each object, and told whether that is, or was meant to be, a configuration.
pub(crate) type Visit<'v> = &'v mut dyn FnMut(&Node<'_>, bool, &mut Findings);

/// Calls `visit` on each object in `document`.
pub(crate) fn each(document: &Node<'_>, findings: &mut Findings, visit: Visit<'_>) {
    if !document.is_null() {
        object(document, None, findings, visit);
    }
}

/// Whether an item of a List is a sound object of another kind.
pub(crate) fn is_irrelevant(item: &Node<'_>) -> bool {
    let (mut findings, mut any) = (Findings::default(), false);
    object(item, None, &mut findings, &mut |_, ours, _| any |= ours);
    !any && findings.errors() == 0 && not_nested(item).is_ok()
}

/// A list such as `PodList`, whose items may leave out their kind and version.
#[derive(Clone, Copy)]
struct TypedList<'r, 'a> {
    node: &'r Node<'a>,
    is_ours: bool,
}

fn object(
    node: &Node<'_>,
    list: Option<TypedList<'_, '_>>,
    findings: &mut Findings,
    visit: Visit<'_>,
) {
    if !node.is_map() {
        let help = match node.list() {
            Some(_) => "separate objects with ---, or put them under the items of a List",
            None => "remove it, or make it a comment",
        };
        return findings.push(node.wrong_type("an object with apiVersion and kind").help(help));
    }
    let list = list.filter(|_| node.get("kind").is_none() && node.get("apiVersion").is_none());
    let ours = list.map_or_else(|| is_ours(node, ""), |list| list.is_ours);
    match list {
        None => {
            identity(node, "apiVersion", ours.then_some(API_VERSION), findings);
            identity(node, "kind", ours.then_some(KIND), findings);
        }
        Some(list) if ours => {
            identity(list.node, "apiVersion", Some(API_VERSION), findings);
            identity(list.node, "kind", Some(&format!("{KIND}List")), findings);
        }
        Some(_) => {}
    }
    if !ours {
        return items(node, findings, visit);
    }
    if let Some(entry) = node.entry("items") {
        let fault = Diagnostic::error(
            Code::UnknownField,
            "kubectl would take this object for a List, and drop it",
        );
        findings
            .push(fault.path("items").help("remove items, or write kind: List").at(entry.key_span));
    }
    visit(node, true, findings);
}

/// kubectl takes any object with `items` for a list, whatever its kind.
fn items(node: &Node<'_>, findings: &mut Findings, visit: Visit<'_>) {
    if let Some(again) = node.entries().iter().filter(|entry| entry.key == "items").nth(1) {
        findings.push(again.duplicate(""));
    }
    let Some(items) = node.get("items") else { return visit(node, false, findings) };
    let kind = node.text_at("kind").unwrap_or_default();
    if items.list().is_none() && kind.ends_with("List") {
        findings.push(items.wrong_type("a list").path("items").help("start each item with '- '"));
    }
    let list = (kind != "List").then(|| TypedList { node, is_ours: is_ours(node, "List") });
    for item in items.list().unwrap_or_default() {
        if findings.is_full() {
            break;
        }
        findings.ok(not_nested(item));
        object(item, list, findings, visit);
    }
}

fn not_nested(item: &Node<'_>) -> Result<(), Diagnostic> {
    match item.entry("items").filter(|entry| entry.value.list().is_some()) {
        Some(entry) => {
            Err(Diagnostic::error(Code::InvalidValue, "kubectl refuses a List within a List")
                .path("items")
                .help("move these items into the outer List")
                .at(entry.key_span))
        }
        None => Ok(()),
    }
}

/// Whether the kind, less any `suffix`, is ours or was meant to be. Every `kind` counts, since a
/// forgotten --- makes kubectl drop the first of two objects.
fn is_ours(node: &Node<'_>, suffix: &str) -> bool {
    let in_our_group =
        node.text_at("apiVersion").is_some_and(|version| version.split('/').next() == Some(GROUP));
    let kinds = node
        .entries()
        .iter()
        .filter(|entry| entry.key == "kind")
        .filter_map(|entry| entry.value.text());
    kinds
        .map(|kind| kind.strip_suffix(suffix).unwrap_or(kind))
        .any(|kind| means_our_kind(kind, in_our_group))
}

/// Within our group, a kind near ours is a mistake. `BootcNodePool` is not near.
pub(crate) fn means_our_kind(kind: &str, in_our_group: bool) -> bool {
    let is_near = || {
        let letters = String::from_utf8(fold(kind)).unwrap_or_default();
        let stem = letters.strip_prefix("bootc").unwrap_or(&letters);
        let is_variant = ["operatorconf", "operatorcfg", "operatorsetting"]
            .iter()
            .any(|start| stem.starts_with(start))
            || matches!(stem, "config" | "configuration");
        typos(kind, KIND).is_some_and(|typos| typos <= 3) || is_variant && !stem.ends_with("list")
    };
    kind.eq_ignore_ascii_case(KIND) || in_our_group && is_near()
}

/// Whether `text` could be some object's `apiVersion` or `kind`.
pub(crate) fn is_well_formed(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|b| b.is_ascii_alphanumeric() || b"-./".contains(&b))
}

/// Whether `object` is a `kind` of the API group `group`.
#[cfg(feature = "manifest")]
pub(crate) fn is_a(object: &Node<'_>, group: &str, kind: &str) -> bool {
    object.text_at("kind") == Some(kind)
        && object
            .text_at("apiVersion")
            .is_some_and(|version| version.split('/').next() == Some(group))
}

/// Checks `apiVersion` or `kind`, which must be `expected` if that is given.
fn identity(object: &Node<'_>, key: &str, expected: Option<&str>, findings: &mut Findings) {
    let fault = match object.get(key).map(|node| (node, node.text())) {
        None => Diagnostic::error(Code::Required, "required in every object").at(object.span),
        Some((node, None)) => node.wrong_type("a string"),
        Some((_, Some(text)))
            if expected.map_or(is_well_formed(text), |expected| text == expected) =>
        {
            return;
        }
        Some((node, Some(text))) => {
            Diagnostic::error(Code::InvalidValue, format!("{} is not a known {key}", quote(text)))
                .at(node.span)
        }
    };
    let help = match expected {
        Some(expected) => format!("write {key}: {expected}"),
        None => format!("state the {key}; every Kubernetes object has one"),
    };
    findings.push(fault.path(key).help(help));
}

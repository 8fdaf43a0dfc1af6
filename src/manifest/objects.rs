//! Finds the configurations in a document, among Lists and other kinds.

use crate::diagnostic::{Code, Diagnostic, Findings};
use crate::document::Node;
use crate::quote::quote;
use crate::resource::{API_VERSION, GROUP, KIND};
use crate::suggest;

/// Calls `visit` on each object in `document` that is, or was meant to be, a configuration.
pub(crate) fn configurations(
    document: &Node<'_>,
    findings: &mut Findings,
    visit: &mut dyn FnMut(&Node<'_>, &mut Findings),
) {
    if !document.is_null() {
        object(document, None, findings, visit);
    }
}

/// Whether an item of a List is a sound object of another kind.
pub(crate) fn is_irrelevant(item: &Node<'_>) -> bool {
    let (mut findings, mut ours) = (Findings::default(), false);
    object(item, None, &mut findings, &mut |_, _| ours = true);
    !ours && findings.errors() == 0
}

fn object(
    node: &Node<'_>,
    list: Option<&Node<'_>>,
    findings: &mut Findings,
    visit: &mut dyn FnMut(&Node<'_>, &mut Findings),
) {
    if !node.is_map() {
        let help = match node.list() {
            Some(_) => "separate objects with ---, or put them under the items of a List",
            None => "remove it, or make it a comment",
        };
        return findings.push(node.wrong_type("an object with apiVersion and kind").help(help));
    }
    // An item that states neither kind nor version takes them from a typed list.
    let typed_list = list.filter(|list| {
        node.get("kind").is_none()
            && node.get("apiVersion").is_none()
            && list.text_at("kind") != Some("List")
    });
    let typed = typed_list.unwrap_or(node);
    let items = node.get("items").and_then(Node::list);
    // Every `kind` counts: a forgotten --- makes kubectl drop the first of two objects.
    let mut kinds = typed
        .entries()
        .iter()
        .filter(|entry| entry.key == "kind")
        .filter_map(|entry| entry.value.text());
    let in_our_group =
        typed.text_at("apiVersion").is_some_and(|version| version.split('/').next() == Some(GROUP));
    let of_list = |kind| typed_list.and(str::strip_suffix(kind, "List")).unwrap_or(kind);
    let ours = kinds.any(|kind| resembles_ours(of_list(kind), in_our_group));

    if typed_list.is_none() {
        identity(node, "apiVersion", ours.then_some(API_VERSION), findings);
        identity(node, "kind", ours.then_some(KIND), findings);
    } else if ours {
        identity(typed, "apiVersion", Some(API_VERSION), findings);
        identity(typed, "kind", Some(&format!("{KIND}List")), findings);
    }
    if ours {
        if let Some(entry) = node.entry("items") {
            let fault = Diagnostic::error(
                Code::UnknownField,
                "kubectl would take this object for a List, and drop it",
            );
            findings.push(
                fault.path("items").help("remove items, or write kind: List").at(entry.key_span),
            );
        }
        return visit(node, findings);
    }
    if let Some(again) = node.entries().iter().filter(|entry| entry.key == "items").nth(1) {
        findings.push(again.duplicate(""));
    }
    match (items, node.get("items")) {
        (Some(items), _) => items.iter().for_each(|item| object(item, Some(node), findings, visit)),
        (None, Some(items)) if node.text_at("kind").is_some_and(|kind| kind.ends_with("List")) => {
            findings
                .push(items.wrong_type("a list").path("items").help("start each item with '- '"));
        }
        _ => {}
    }
}

/// Within our group, a slip of the finger counts too.
fn resembles_ours(kind: &str, in_our_group: bool) -> bool {
    kind.eq_ignore_ascii_case(KIND)
        || in_our_group && suggest::slips(kind, KIND).is_some_and(|slips| slips <= 3)
}

/// Checks `apiVersion` or `kind`, which must be `expected` if that is given.
fn identity(object: &Node<'_>, key: &str, expected: Option<&str>, findings: &mut Findings) {
    let well_formed = |text: &str| {
        !text.is_empty() && text.bytes().all(|b| b.is_ascii_alphanumeric() || b"-./".contains(&b))
    };
    let fault = match object.get(key).map(|node| (node, node.text())) {
        None => Diagnostic::error(Code::Required, "required in every object").at(object.span),
        Some((node, None)) => node.wrong_type("a string"),
        Some((_, Some(text)))
            if expected.map_or(well_formed(text), |expected| text == expected) =>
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
        None => format!("state the {key}; if this file is no manifest, leave it out of the check"),
    };
    findings.push(fault.path(key).help(help));
}

//! Flux's `${NAME}` and `${NAME:=default}`, which it substitutes after kustomize has run.

use std::collections::{HashMap, HashSet};

use crate::document::manifest::scalar;
use crate::document::{Data, Entry, Node};
use crate::report::{Code, Diagnostic, Findings, Remedy, Span, quote};

/// The result of judging an object that may hold variables.
pub(crate) struct Substituted<T> {
    pub(crate) value: T,
    /// The paths of the values that only Flux knows.
    pub(crate) unknown: Vec<String>,
}

/// Calls `rules` on `object`. A variable that they refuse becomes a warning, and they judge its
/// default in its place.
pub(crate) fn judge<T>(
    object: &Node<'_>,
    findings: &mut Findings,
    rules: &dyn Fn(&Node<'_>, &mut Findings) -> T,
) -> Substituted<T> {
    if !object.has_text(&has_variable) || is_exempt(object) {
        return Substituted { value: rules(object, findings), unknown: Vec::new() };
    }
    let mut first = Findings::default();
    rules(object, &mut first);
    let errors = first.into_vec().into_iter().filter(Diagnostic::is_error);
    let refused = errors.map(|fault| (fault.span, fault.path)).collect();
    let mut work =
        Substitution { refused, findings, guessed: HashSet::new(), unknown: HashMap::new() };
    let object = work.node(object, None);
    let mut second = Findings::default();
    let value = rules(&object, &mut second);
    for mut found in second.into_vec().into_iter().filter(|it| !work.unknown.contains_key(&it.span))
    {
        if work.guessed.contains(&found.span) {
            found.remedy = Remedy::Explained;
        }
        work.findings.push(found);
    }
    Substituted { value, unknown: work.unknown.into_values().collect() }
}

fn is_exempt(object: &Node<'_>) -> bool {
    ["labels", "annotations"].into_iter().any(|map| {
        let switch = object.at(&["metadata", map, "kustomize.toolkit.fluxcd.io/substitute"]);
        switch.and_then(Node::text) == Some("disabled")
    })
}

struct Substitution<'f> {
    /// The path of each place that the rules refuse as it is written.
    refused: HashMap<Span, String>,
    findings: &'f mut Findings,
    guessed: HashSet<Span>,
    unknown: HashMap<Span, String>,
}

impl Substitution<'_> {
    /// The fault of a flag whose value is the next word lies at the flag, which is `before` that word.
    fn node<'a>(&mut self, node: &Node<'a>, before: Option<&Node<'_>>) -> Node<'a> {
        let data = match &node.data {
            Data::Map(entries) => {
                let entry = |entry: &Entry<'a>| Entry {
                    value: self.node(&entry.value, None),
                    ..entry.clone()
                };
                Data::Map(entries.iter().map(entry).collect())
            }
            Data::List(items) => {
                let before = [None].into_iter().chain(items.iter().map(Some));
                Data::List(
                    items
                        .iter()
                        .zip(before)
                        .map(|(item, before)| self.node(item, before))
                        .collect(),
                )
            }
            Data::Text(text) if has_variable(text) => {
                let flag = before.filter(|it| {
                    it.text().is_some_and(|word| word.starts_with('-') && !word.contains('='))
                });
                self.text(text, node.span, flag.map(|flag| flag.span))
                    .unwrap_or_else(|| node.data.clone())
            }
            other => other.clone(),
        };
        Node { data, span: node.span }
    }

    fn text(&mut self, text: &str, span: Span, flag: Option<Span>) -> Option<Data<'static>> {
        let (blamed, path) = [span]
            .into_iter()
            .chain(flag)
            .find_map(|span| Some((span, self.refused.get(&span)?)))?;
        let default = with_defaults(text);
        let checked = if default.is_some() { "only its default was" } else { "it was not" };
        let message = format!("{} holds a variable, so {checked} checked", quote(text));
        let help = "check the rendered text: flux build kustomization NAME --path DIR | bootc-config check -";
        self.findings
            .push(Diagnostic::warning(Code::NotRendered, message).path(path).help(help).at(span));
        let Some(default) = default else {
            self.unknown.insert(blamed, path.clone());
            return None;
        };
        self.guessed.insert(blamed);
        // kustomize drops the quotes around a variable, so only those within it make a string.
        let quoted =
            ['"', '\''].into_iter().find_map(|mark| default.strip_prefix(mark)?.strip_suffix(mark));
        Some(quoted.map_or_else(
            || scalar::plain(default.clone().into()),
            |text| Data::Text(text.to_owned().into()),
        ))
    }
}

/// `$${NAME}` is an escape, which Flux leaves as text.
fn has_variable(text: &str) -> bool {
    let end = text.rfind('}').unwrap_or(0);
    text[..end].match_indices("${").any(|(at, _)| {
        !text[..at].ends_with('$')
            && text[at + 2..].starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
    })
}

/// `text` with no variable set, if each has a default.
fn with_defaults(text: &str) -> Option<String> {
    let mut parts = text.split("${");
    let mut result = parts.next()?.to_owned();
    for part in parts {
        let (variable, rest) = part.split_once('}')?;
        let operator = variable.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '_');
        let default = operator.strip_prefix(':').unwrap_or(operator).strip_prefix(['=', '-']);
        result.extend([default.filter(|default| !default.is_empty())?, rest]);
    }
    Some(result)
}

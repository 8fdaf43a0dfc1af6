//! Reads the reply to a LIST of configurations.

use crate::document::json::Keep;
use crate::document::limits::{MAX_LIST_BYTES, MAX_LISTED_KEYS};
use crate::document::{Node, json, limits};
use crate::report::{Code, Diagnostic};

/// What the rules read of a list. The value of an unknown field is never built, however large.
const LIST: Keep = Keep::only(&[
    ("apiVersion", Keep::Outline),
    ("kind", Keep::Outline),
    ("metadata", Keep::only(&[("continue", Keep::Outline)])),
    ("items", Keep::Keys(&[("metadata", METADATA), ("spec", SPEC)], &Keep::Outline)),
]);
const METADATA: Keep =
    Keep::only(&[("name", Keep::Outline), ("uid", Keep::Outline), ("generation", Keep::Outline)]);
const SPEC: Keep = Keep::Keys(&[], &Keep::Keys(&[], &Keep::Outline));

/// One page of a list whose items all have names.
pub(crate) struct Listing<'a> {
    /// Of its items, it holds the first alone.
    pub(super) list: Node<'a>,
    pub(crate) names: Vec<String>,
    /// Whether there is another page.
    pub(crate) more: bool,
}

impl<'a> Listing<'a> {
    pub(crate) fn read(reply: &'a [u8]) -> Result<Self, Diagnostic> {
        limits::check_size(reply, MAX_LIST_BYTES)?;
        let (mut names, mut items) = (Vec::new(), 0);
        let mut all_but_the_first = |item: &Node<'_>| {
            names.extend(item.name().map(String::from));
            items += 1;
            items > 1
        };
        let list = json::Reader::new(reply, &mut all_but_the_first)
            .holding(MAX_LISTED_KEYS)
            .only_value(&LIST)?;
        if list.get("items").and_then(Node::list).is_none_or(|held| held.len() != items.min(1)) {
            return Err(malformed("it has no list of items"));
        }
        if names.len() < items {
            return Err(malformed("an item has no name"));
        }
        let token = list.get("metadata").and_then(|metadata| metadata.get("continue"));
        let more = token.is_some_and(|token| token.text() != Some(""));
        Ok(Self { list, names, more })
    }
}

pub(super) fn malformed(cause: &str) -> Diagnostic {
    Diagnostic::error(Code::MalformedReply, cause)
}

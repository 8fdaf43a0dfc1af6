//! The rule that a cluster holds at most one configuration.

use crate::report::{Code, Diagnostic, escape};
use crate::syntax::identity::{KIND, PLURAL};
use crate::syntax::names::MAX_NAME;

/// Names spelt out in one message.
const MAX_NAMED: usize = 20;

/// The fault of a configuration beside the one that `first` describes.
pub(crate) fn second(first: &str) -> Diagnostic {
    Diagnostic::error(Code::MultipleConfigs, format!("a cluster may hold one {KIND}, and {first}"))
        .path("metadata.name")
}

/// The fault of a cluster that stores all of `names`, and perhaps `more`.
pub fn too_many(names: &[String], more: bool) -> Diagnostic {
    let mut shown: Vec<_> =
        names.iter().take(MAX_NAMED).map(|name| escape(name, MAX_NAME)).collect();
    if more || names.len() > MAX_NAMED {
        shown.push("...".into());
    }
    let over = if more { "more than " } else { "" };
    second(&format!("this one has {over}{}: {}", names.len(), shown.join(", ")))
        .path("")
        .help(format!("keep one, and remove each other with: kubectl delete {PLURAL} NAME"))
}

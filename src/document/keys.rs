//! Keys that are unknown, or given twice.

use super::node::{Entry, Node};
use crate::report::{Code, Diagnostic, Findings, MAX_DIAGNOSTICS, join};

/// The entries of `map` whose keys are not `known`, less those that `stored` has too. It also
/// reports a known key that is given twice.
pub(crate) fn unknown_entries<'r, 'a>(
    map: &'r Node<'a>,
    path: &str,
    known: &[&str],
    stored: Option<&Node<'_>>,
    findings: &mut Findings,
) -> Vec<&'r Entry<'a>> {
    let mut seen = vec![false; known.len()];
    let mut stored_values = None;
    let mut unknown = Vec::new();
    for entry in map.entries() {
        if findings.is_full() || unknown.len() > MAX_DIAGNOSTICS {
            break;
        }
        if let Some(position) = known.iter().position(|key| *key == entry.key) {
            if std::mem::replace(&mut seen[position], true) {
                findings.push(entry.duplicate(path));
            }
            continue;
        }
        let before = stored.and_then(|map| {
            stored_values.get_or_insert_with(|| map.index()).get(&*entry.key).copied()
        });
        if differs(&entry.value, before) {
            unknown.push(entry);
        }
    }
    unknown
}

/// Whether `node` is new, or means something other than what is stored.
pub(crate) fn differs(node: &Node<'_>, stored: Option<&Node<'_>>) -> bool {
    stored.is_none_or(|stored| !node.same_as(stored))
}

impl Entry<'_> {
    /// The fault of an entry whose key was given before.
    pub(crate) fn duplicate(&self, parent: &str) -> Diagnostic {
        let help = match (parent, &*self.key) {
            ("", "apiVersion" | "kind") => "keep one, or put --- between two objects",
            _ => "keep one",
        };
        Diagnostic::error(Code::DuplicateKey, "given twice, so the earlier value would be dropped")
            .path(join(parent, &self.key))
            .help(help)
            .at(self.key_span)
    }

    /// The warning for a key with nothing after it, which is what a template leaves when a value is
    /// missing. A written `null` is deliberate.
    #[cfg(feature = "files")]
    pub(crate) fn emptiness(&self, parent: &str) -> Option<Diagnostic> {
        (self.value.is_null() && self.value.span == self.key_span).then(|| {
            Diagnostic::warning(Code::EmptyValue, "the key has no value, so the default applies")
                .path(join(parent, &self.key))
                .help("write a value, or remove the key")
                .at(self.key_span)
        })
    }

    /// The fault of an entry whose key is not known below `parent`.
    pub(crate) fn unknown(&self, parent: &str) -> Diagnostic {
        Diagnostic::error(Code::UnknownField, "unknown field")
            .path(join(parent, &self.key))
            .at(self.key_span)
    }
}

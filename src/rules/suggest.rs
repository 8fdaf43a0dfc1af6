//! Finds what a wrong key was meant to be.

use crate::document::Entry;
use crate::model::{COMPONENTS, FIELDS};
use crate::report::{Diagnostic, join};
use crate::syntax::spelling::{among, typos};

/// The section or field that `typed` resembles, as its key and the path of its parent.
pub(crate) fn in_spec(typed: &str) -> Option<(&'static str, String)> {
    let sections = COMPONENTS.iter().map(|component| (component.key, component.key, ""));
    let fields = FIELDS.iter().flat_map(|field| {
        [field.key, field.flag, field.name].map(|form| (form, field.key, field.section))
    });
    let near = sections
        .chain(fields)
        .filter_map(|(form, key, section)| Some((typos(typed, form)?, key, section)));
    let (_, key, section) = near.min_by_key(|(distance, ..)| *distance)?;
    Some((key, if section.is_empty() { "spec".into() } else { join("spec", section) }))
}

/// The fault of an unknown key in a configuration, with its right name and place.
pub(crate) fn misplaced(entry: &Entry<'_>, parent: &str, known: &[&str]) -> Diagnostic {
    let help = match in_spec(&entry.key) {
        Some((key, home)) if home == parent => format!("write {key}"),
        Some((key, home)) => format!("move it to {home}.{key}"),
        None => among(&entry.key, known),
    };
    entry.unknown(parent).help(help)
}

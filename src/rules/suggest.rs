//! Finds what a wrong key was meant to be.

use crate::diagnostic::{Code, Diagnostic};
use crate::document::Entry;
use crate::quote::join;
use crate::resource::{COMPONENTS, FIELDS};

/// Longer text is no slip of any of our keys, and comparing it would only cost time.
const MAX_COMPARED: usize = 64;

/// Lower-case letters and digits only, so that `snake_case` and stray marks compare equal.
fn fold(text: &str) -> Vec<u8> {
    let letters = text.bytes().filter(u8::is_ascii_alphanumeric);
    letters.take(MAX_COMPARED).map(|byte| byte.to_ascii_lowercase()).collect()
}

/// How many edits turn `typed` into `known`, if that is few enough for a slip.
pub(crate) fn slips(typed: &str, known: &str) -> Option<usize> {
    let (typed, known) = (fold(typed), fold(known));
    let distance = strsim::generic_levenshtein(&typed, &known);
    // Two edits cover swapped letters, which is the usual slip in a short word.
    let allowed = if known.len() == typed.len() { 2 } else { 1 }.max(known.len() / 3);
    (distance <= allowed && distance < known.len()).then_some(distance)
}

/// The fix for an unknown key beside the `known` ones.
pub(crate) fn among(typed: &str, known: &[&str]) -> String {
    let near = known.iter().filter_map(|name| Some((slips(typed, name)?, name)));
    match near.min_by_key(|(distance, _)| *distance) {
        Some((_, name)) => format!("write {name}"),
        None => format!("remove it, or use one of {}", known.join(", ")),
    }
}

/// The section or field that `typed` resembles, as its key and the path of its parent.
pub(crate) fn in_spec(typed: &str) -> Option<(&'static str, String)> {
    let sections = COMPONENTS.iter().map(|component| (component.key, component.key, ""));
    let fields = FIELDS.iter().flat_map(|field| {
        [field.key, field.flag, field.name].map(|form| (form, field.key, field.section))
    });
    let near = sections
        .chain(fields)
        .filter_map(|(form, key, section)| Some((slips(typed, form)?, key, section)));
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
    unknown(entry, parent).help(help)
}

pub(crate) fn unknown(entry: &Entry<'_>, parent: &str) -> Diagnostic {
    Diagnostic::error(Code::UnknownField, "unknown field")
        .path(join(parent, &entry.key))
        .at(entry.key_span)
}

//! Finds what a wrong key was meant to be.

use crate::document::{Data, Entry, Node};
use crate::model::{COMPONENTS, FIELDS, Field, INSECURE_REGISTRY};
use crate::report::{Diagnostic, join};
use crate::syntax::spelling::{among, certainly, names_another_unit, typos};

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
pub(crate) fn misplaced(
    entry: &Entry<'_>,
    map: &Node<'_>,
    parent: &str,
    known: &[&str],
) -> Diagnostic {
    let renamed = rename(entry, map, known);
    let help = match in_spec(&entry.key) {
        _ if let Some(key) = &renamed => format!("write {key}"),
        Some((key, home)) if home == parent && names_another_unit(&entry.key, key) => {
            format!("write {key}, with the value in seconds")
        }
        Some((key, home)) if home == parent => format!("write {key}"),
        Some((key, home)) => format!("move it to {home}.{key}"),
        None => among(&entry.key, known),
    };
    entry.unknown(parent).help(help).replace(renamed, true)
}

/// The key's right name, if renaming it is certain, drops nothing, and turns nothing insecure on.
pub(crate) fn rename(entry: &Entry<'_>, map: &Node<'_>, known: &[&str]) -> Option<String> {
    let meant =
        certainly(&entry.key, known).filter(|meant| !names_another_unit(&entry.key, meant))?;
    // Beyond a few dozen keys, the map is no configuration with a typo.
    let rivals = map.entries().iter().filter(|other| certainly(&other.key, known) == Some(meant));
    let is_safe = map.entries().len() <= 64 && rivals.count() == 1 && !may_be_insecure(entry);
    is_safe.then(|| meant.into())
}

fn may_be_insecure(entry: &Entry<'_>) -> bool {
    let is_off =
        matches!(entry.value.data, Data::Bool(false)) || entry.value.text() == Some("false");
    let names_it =
        |field: &Field| field.name == INSECURE_REGISTRY && typos(&entry.key, field.key).is_some();
    FIELDS.iter().any(names_it) && !is_off || entry.value.entries().iter().any(may_be_insecure)
}

//! What a write of the configuration amounts to, and whether it may be tried again.

use std::collections::HashSet;

use bootc_config::internal::edit::{Change, changes};
use serde_json::Value;

use super::expected::concerns;
use crate::snapshot::{COMPONENTS, Component, Precedence, Stored};

#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    Created,
    Updated,
    Unchanged,
}

pub struct Effect<'s> {
    pub action: Action,
    pub values: Vec<Change>,
    /// The components whose pods keep other values until they restart.
    pub due: Vec<&'static Component>,
    /// Each manager that keeps applying a changed value, with that value's path below `spec`.
    pub contested: Vec<(&'s str, String)>,
}

/// `old` and `new` are as the server returned them.
pub fn effect<'s>(old: Option<&'s Stored>, new: &Stored, precedence: Precedence) -> Effect<'s> {
    let (old, new) = (old.map(|old| &old.json), &new.json);
    let values = changes(old, new);
    let changed = || values.iter().filter(|change| change.is_change());
    let is_due = |component: &&Component| {
        // Where the resource beats a flag, stating a default is a change too.
        let states = |object: Option<&Value>, key| {
            object.is_some_and(|it| !it["spec"][component.key][key].is_null())
        };
        let restates =
            component.fields().any(|it| states(old, it.key) != states(Some(new), it.key));
        changed().any(|change| concerns(&change.path, component))
            || precedence == Precedence::ResourceWins && restates
    };
    let mut contested = Vec::new();
    for entry in old.iter().flat_map(|old| old["metadata"]["managedFields"].as_array()).flatten() {
        let manager = entry["manager"].as_str().unwrap_or_default();
        let owns = |change: &&Change| {
            let mut keys = ["spec"].into_iter().chain(change.path.split('.'));
            keys.try_fold(&entry["fieldsV1"], |fields, key| fields.get(format!("f:{key}")))
                .is_some()
        };
        // Argo CD applies on the client unless told otherwise, and reverts all the same.
        if entry["operation"] == "Apply" || manager == "argocd-controller" {
            contested.extend(changed().filter(owns).map(|change| (manager, change.path.clone())));
        }
    }
    let written = ["/spec", "/metadata/labels", "/metadata/annotations", "/metadata/finalizers"];
    let action = match old {
        None => Action::Created,
        Some(old) if written.iter().all(|it| old.pointer(it) == new.pointer(it)) => {
            Action::Unchanged
        }
        Some(_) => Action::Updated,
    };
    Effect { action, due: COMPONENTS.iter().filter(is_due).collect(), contested, values }
}

/// A retry may pass over someone's edit of another value, but may not undo it. This gives the path
/// and their value for each that `object` would undo. `first` is what was stored when the run began,
/// so on an empty cluster all that differs from a default is theirs.
pub fn undone_edits(first: Option<&Value>, live: &Value, object: &Value) -> Vec<(String, Value)> {
    let ours: HashSet<_> = differences(Some(live), object).map(|(path, _)| path).collect();
    differences(first, live).filter(|(path, _)| ours.contains(path)).collect()
}

/// The path and the new value of each field, label and annotation that differs.
fn differences<'a>(
    old: Option<&'a Value>,
    new: &'a Value,
) -> impl Iterator<Item = (String, Value)> + 'a {
    let fields = changes(old, new).into_iter().filter(Change::is_change);
    let metadata = ["labels", "annotations"].into_iter().flat_map(move |map| {
        let entries = new["metadata"][map].as_object().into_iter().flatten();
        entries
            .filter(move |(key, value)| old.is_none_or(|old| old["metadata"][map][key] != **value))
            .map(move |(key, value)| (format!("metadata.{map}.{key}"), value.clone()))
    });
    fields.map(|change| (format!("spec.{}", change.path), change.new)).chain(metadata)
}

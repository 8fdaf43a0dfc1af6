//! The values that differ between two configurations.

use std::collections::HashSet;

use serde::Serialize;
use serde_json::{Value as Json, json};

use crate::model::{FIELDS, Field};
use crate::report::join;

/// One value under `spec`, before and after a write.
#[derive(Debug, PartialEq, Serialize)]
pub struct Change {
    /// The path below `spec`.
    pub path: String,
    /// Null for a field of a newer CRD that was absent.
    pub old: Json,
    /// Likewise.
    pub new: Json,
}

impl Change {
    /// Whether the value differs.
    pub fn is_change(&self) -> bool {
        self.old != self.new
    }
}

/// Each of our fields, then each other field that either object has. An absent object or field
/// stands for the defaults, which is what the workloads would run with.
pub fn changes(old: Option<&Json>, new: &Json) -> Vec<Change> {
    let sides = [old, Some(new)]
        .map(|object| object.and_then(|object| object.get("spec")).and_then(Json::as_object));
    let mut paths: Vec<(&str, Option<&str>)> =
        FIELDS.iter().map(|field| (field.section, Some(field.key))).collect();
    let mut seen: HashSet<_> = paths.iter().copied().collect();
    for (section, value) in
        sides.iter().flatten().copied().flatten().filter(|(_, value)| !value.is_null())
    {
        let keys: Vec<_> = value
            .as_object()
            .map_or(vec![None], |map| map.keys().map(|key| Some(&**key)).collect());
        for path in keys.into_iter().map(|key| (&**section, key)) {
            if seen.insert(path) {
                paths.push(path);
            }
        }
    }
    let change = |(section, key): (&str, Option<&str>)| {
        let field = FIELDS.iter().find(|field| (field.section, Some(field.key)) == (section, key));
        let [old, new] = sides.map(|spec| {
            let value = spec
                .and_then(|spec| spec.get(section))
                .and_then(|value| key.map_or(Some(value), |key| value.get(key)));
            value
                .filter(|value| !value.is_null())
                .cloned()
                .unwrap_or_else(|| json!(field.map(Field::default_value)))
        });
        Change {
            path: key.map_or(join("", section), |key| join(&join("", section), key)),
            old,
            new,
        }
    };
    paths.into_iter().map(change).collect()
}

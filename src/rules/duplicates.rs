//! Keys that are given twice, at any depth of a configuration.

use std::collections::HashSet;

use crate::document::Node;
use crate::report::{Findings, escape, join};

pub(crate) fn check(node: &Node<'_>, path: &str, findings: &mut Findings) {
    let nested = |node: &Node<'_>| node.is_map() || node.list().is_some();
    let mut seen = HashSet::new();
    for entry in node.entries() {
        if !seen.insert(&entry.key) {
            findings.push(entry.duplicate(path));
        }
        if nested(&entry.value) && !findings.is_full() {
            check(&entry.value, &escape(&join(path, &entry.key), 256), findings);
        }
    }
    for (index, item) in
        node.list().unwrap_or_default().iter().enumerate().filter(|(_, item)| nested(item))
    {
        check(item, &format!("{path}[{index}]"), findings);
    }
}

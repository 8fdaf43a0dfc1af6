//! Bounds the work on one object. Defaults, alternatives and patterns each multiply it, so a small
//! CRD could otherwise ask for any amount.

use std::cell::Cell;

use crate::document::{Data, Node};
use crate::report::{Code, Diagnostic};

/// A step is about what it costs to compare, or to hold, one byte. This is the cost of one value.
pub(super) const VALUE: usize = 128;
const LEAST: usize = 1 << 23;
const PER_BYTE: usize = 1 << 10;
const MOST: usize = 1 << 27;

/// The steps that are left, if any are.
pub(super) struct Effort(Cell<Option<usize>>);

impl Effort {
    pub(super) fn for_object(object: &Node<'_>) -> Self {
        let bytes = weight(object, (MOST - LEAST) / PER_BYTE, 2);
        Self(Cell::new(Some(bytes.map_or(MOST, |bytes| LEAST + bytes * PER_BYTE))))
    }

    /// Whether `steps` could be spent. Once they could not, no more can.
    pub(super) fn spend(&self, steps: usize) -> bool {
        self.0.set(self.0.get().and_then(|left| left.checked_sub(steps)));
        self.0.get().is_some()
    }

    /// Likewise, for a copy of `node` as JSON.
    pub(super) fn spend_on_copy(&self, node: &Node<'_>) -> bool {
        let left = self.0.get().unwrap_or(0);
        self.spend(weight(node, left, 2 * VALUE).unwrap_or(usize::MAX))
    }

    pub(super) fn stop(&self) {
        self.0.set(None);
    }

    pub(super) fn fault(&self) -> Option<Diagnostic> {
        let fault = || {
            Diagnostic::error(Code::TooLarge, "checking this against the CRD takes too much work")
                .help("let the API server check it: kubectl apply --dry-run=server")
        };
        self.0.get().is_none().then(fault)
    }
}

/// The bytes of text in `node` with every alias written out, and `per_value` more for each value,
/// if that is within `limit`.
pub(in crate::rules) fn weight(node: &Node<'_>, limit: usize, per_value: usize) -> Option<usize> {
    let mut left = limit.checked_sub(per_value + node.text().map_or(0, str::len))?;
    match &node.data {
        Data::List(items) => {
            for item in items.iter() {
                left -= weight(item, left, per_value)?;
            }
        }
        Data::Map(entries) => {
            for entry in entries.iter() {
                left = left.checked_sub(entry.key.len())?;
                left -= weight(&entry.value, left, per_value)?;
            }
        }
        _ => {}
    }
    Some(limit - left)
}

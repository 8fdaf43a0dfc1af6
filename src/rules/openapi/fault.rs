//! What a schema can find.

use crate::document::{Entry, Node};
use crate::report::Diagnostic;

pub(in crate::rules) enum Fault<'r, 'a> {
    /// The API server would prune `entry` of `map`, which is at the path `parent`.
    Unknown {
        entry: &'r Entry<'a>,
        map: &'r Node<'a>,
        parent: &'r str,
        known: &'r [&'r str],
    },
    Invalid(Diagnostic),
}

/// Takes a fault, and says whether to look for more.
pub(in crate::rules) type Report<'r> = &'r mut dyn FnMut(Fault<'_, '_>) -> bool;

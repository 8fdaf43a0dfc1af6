//! The fault of text that cannot be read.

use crate::report::{Code, Diagnostic, Remedy, Span};

pub(super) fn syntax(message: impl Into<String>, start: usize, end: usize) -> Diagnostic {
    Diagnostic::error(Code::Syntax, message).at(Span::new(start, end))
}

/// A syntax error whose cause is certain.
pub(super) fn explained(message: impl Into<String>, start: usize, end: usize) -> Diagnostic {
    Diagnostic { remedy: Remedy::Explained, ..syntax(message, start, end) }
}

//! Turns byte offsets into lines, columns and excerpts.

use std::ops::Range;

use crate::report::{Diagnostic, Location, escape};

/// Bytes of a long line to show on each side of a fault.
const MARGIN: usize = 120;

/// Sorts `diagnostics` by position and gives each its location, in one pass over `text`.
pub(super) fn place(diagnostics: &mut Vec<Diagnostic>, file: &str, text: &str) {
    diagnostics.sort_by_key(|diagnostic| diagnostic.span.range().start);
    // Two rules may see one fault, as the schema and the reader both see a repeated key.
    diagnostics.dedup_by(|b, a| {
        (a.span, a.code, &a.path) == (b.span, b.code, &b.path) && (a.is_error() || !b.is_error())
    });
    let (mut at, mut line, mut column, mut line_start) = (0, 1, 1, 0);
    for diagnostic in diagnostics {
        let range = diagnostic.span.range();
        let start = text.floor_char_boundary(range.start);
        for (index, c) in text[at..start].char_indices() {
            let next = at + index + c.len_utf8();
            if c == '\n' || c == '\r' && !text[next..].starts_with('\n') {
                (line, column, line_start) = (line + 1, 1, next);
            } else {
                column += 1;
            }
        }
        at = start;
        let excerpt = excerpt(text, line_start, start..range.end);
        diagnostic.location = Some(Box::new(Location { file: file.into(), line, column, excerpt }));
    }
}

fn excerpt(text: &str, line_start: usize, fault: Range<usize>) -> (String, Range<usize>) {
    let from = line_start.max(text.floor_char_boundary(fault.start.saturating_sub(MARGIN)));
    let rest = &text[fault.start..text.floor_char_boundary(fault.start + MARGIN)];
    let rest = rest.split(['\n', '\r']).next().unwrap_or(rest);
    let (marked, after) = rest.split_at(rest.floor_char_boundary(fault.len()));
    let [before, marked, after] =
        [&text[from..fault.start], marked, after].map(|part| escape(part, usize::MAX));
    (format!("{before}{marked}{after}"), before.len()..before.len() + marked.len())
}

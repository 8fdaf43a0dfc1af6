//! Turns byte offsets into lines, columns and excerpts.

use std::collections::HashSet;
use std::ops::Range;

use crate::report::{Diagnostic, Location, Remedy, Span, escape};

/// Bytes of a long line to show on each side of a fault.
const MARGIN: usize = 120;

/// A position in the text, with what is known of the lines before it.
#[derive(Clone, Copy)]
struct Cursor<'a> {
    at: usize,
    line: usize,
    column: usize,
    line_start: usize,
    /// What Helm's comment says of the current document.
    template: Option<&'a str>,
}

impl<'a> Cursor<'a> {
    fn advance(&mut self, text: &'a str, to: usize) {
        for (index, c) in text[self.at..to].char_indices() {
            let next = self.at + index + c.len_utf8();
            if c == '\n' || c == '\r' && !text[next..].starts_with('\n') {
                let line = &text[self.line_start..next];
                let inherited = self.template.filter(|_| !line.starts_with("---"));
                self.template = line.strip_prefix("# Source: ").map(str::trim).or(inherited);
                (self.line, self.column, self.line_start) = (self.line + 1, 1, next);
            } else {
                self.column += 1;
            }
        }
        self.at = to;
    }
}

/// Sorts `diagnostics` by position and gives each its location, in one pass over `text`.
pub(super) fn place(diagnostics: &mut Vec<Diagnostic>, file: &str, text: &str) {
    diagnostics.sort_by_key(|diagnostic| (diagnostic.span.range().start, !diagnostic.is_error()));
    // Two rules may see one fault, as the schema and the reader both see a repeated key.
    let mut seen = HashSet::new();
    diagnostics.retain(|it| seen.insert((it.span.range(), it.code, it.path.clone())));
    let bounds = |diagnostic: &Diagnostic| {
        let Range { start, end } = diagnostic.span.range();
        [start, end.max(start)].map(|at| text.floor_char_boundary(at))
    };
    let mut offsets: Vec<_> = diagnostics.iter().flat_map(bounds).collect();
    offsets.sort_unstable();
    let mut cursor = Cursor { at: 0, line: 1, column: 1, line_start: 0, template: None };
    let advance = |offset: &usize| {
        cursor.advance(text, *offset);
        cursor
    };
    let cursors: Vec<_> = offsets.iter().map(advance).collect();
    for diagnostic in diagnostics {
        let [start, end] =
            bounds(diagnostic).map(|at| cursors[offsets.partition_point(|offset| *offset < at)]);
        diagnostic.location = Some(Box::new(Location {
            file: file.into(),
            line: start.line,
            column: start.column,
            end_line: end.line,
            end_column: end.column,
            replacement: replacement(&diagnostic.remedy, text, start.at..end.at),
            template: start.template.map(|name| escape(name, 256)),
            related: diagnostic.location.take().and_then(|at| at.related),
            excerpt: excerpt(text, start.line_start, start.at..end.at),
            #[cfg(feature = "manifest")]
            path: None,
        }));
    }
}

/// Takes the fix from each diagnostic whose text lies within one of `shared`.
pub(super) fn withhold_fixes(diagnostics: &mut [Diagnostic], shared: Vec<Span>) {
    let mut ranges: Vec<_> = shared.into_iter().map(Span::range).collect();
    ranges.sort_unstable_by_key(|range| range.start);
    ranges.dedup_by(|later, earlier| {
        let overlaps = later.start < earlier.end;
        if overlaps {
            earlier.end = earlier.end.max(later.end);
        }
        overlaps
    });
    for diagnostic in diagnostics {
        let start = diagnostic.span.range().start;
        let around = ranges.get(ranges.partition_point(|range| range.end <= start));
        if matches!(diagnostic.remedy, Remedy::Replace(_))
            && around.is_some_and(|range| range.contains(&start))
        {
            diagnostic.remedy = Remedy::Unknown;
        }
    }
}

/// The new text, unless the old is more than a simple word: an alias, or a scalar with an anchor
/// or a tag, may mean something elsewhere too.
fn replacement(remedy: &Remedy, text: &str, range: Range<usize>) -> Option<String> {
    let Remedy::Replace(new) = remedy else { return None };
    let before = &text[text.floor_char_boundary(range.start.saturating_sub(MARGIN))..range.start];
    let old = &text[range];
    let (quote, word) = match ['"', '\'']
        .into_iter()
        .find_map(|quote| old.strip_prefix(quote)?.strip_suffix(quote))
    {
        Some(word) => (&old[..1], word),
        None => ("", old),
    };
    let last_word = before.trim_end().rsplit(char::is_whitespace).next()?;
    let is_simple = word.chars().all(|c| c.is_alphanumeric() || "._+- ".contains(c));
    let is_marked = last_word.rsplit(['{', '[', ',']).next()?.starts_with(['&', '!']);
    let stands_alone = if new.is_key { !is_marked } else { last_word.ends_with(':') };
    let quote = if new.is_key { quote } else { "" };
    (is_simple && stands_alone).then(|| format!("{quote}{}{quote}", new.text))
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

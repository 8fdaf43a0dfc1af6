//! Cuts a stream at its `---` lines. kubectl does this by line, before any YAML parser runs.

use std::ops::Range;

use super::fault::syntax;
use crate::report::Diagnostic;

/// The stretches of `text`, from `at` on, that kubectl parses one by one.
pub(crate) fn chunks(
    text: &str,
    mut at: usize,
) -> impl Iterator<Item = Result<Range<usize>, Diagnostic>> {
    let mut lines = text[at..].split_inclusive('\n');
    std::iter::from_fn(move || {
        let start = at;
        for line in lines.by_ref() {
            let line_start = at;
            at += line.len();
            let Some(rest) = line.strip_prefix("---").map(str::trim) else { continue };
            if !rest.is_empty() && !rest.starts_with('#') {
                at = text.len();
                lines = "".split_inclusive('\n');
                let fault = syntax(
                    "kubectl allows only a comment after ---",
                    line_start,
                    line_start + line.len(),
                );
                return Some(Err(fault.help("put --- on a line of its own, ended by LF or CRLF")));
            }
            // A separator with nothing before it stays in the chunk, as it does in kubectl.
            if line_start > start {
                return Some(Ok(start..line_start));
            }
        }
        (at > start).then_some(Ok(start..at))
    })
}

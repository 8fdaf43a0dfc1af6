//! Applies the replacements that diagnostics carry.

use crate::document::manifest::encoding;
use crate::report::Diagnostic;

/// `contents` with each replacement made and every other byte kept. The diagnostics must be those
/// of these very contents.
pub fn fixed<'d>(
    contents: &[u8],
    diagnostics: impl IntoIterator<Item = &'d Diagnostic>,
) -> Vec<u8> {
    let edits = diagnostics
        .into_iter()
        .filter_map(|it| Some((it.span.range(), it.location.as_ref()?.replacement.as_deref()?)));
    let mut edits: Vec<_> = edits.collect();
    edits.sort_by_key(|(range, _)| range.start);
    edits.dedup_by(|(later, _), (earlier, _)| later.start < earlier.end);
    encoding::splice(contents, &edits)
}

//! Tells a Helm template from a manifest that merely has `{{` in a string.

use std::ops::Range;

use crate::document::manifest::{Source, split};
use crate::report::{Code, Diagnostic};

/// If `found` shows that the file is a template, what to report in its place: a warning, and the
/// faults of the documents that hold no action, which render as they are written.
pub(super) fn excuse(source: &Source<'_>, found: &[Diagnostic]) -> Option<Vec<Diagnostic>> {
    let text = &*source.text;
    let (mut first, mut kept, mut rest) = (None, Vec::new(), found);
    let mut chunks = split::chunks(text, 0).map_while(Result::ok).peekable();
    let mut start = 0;
    while !rest.is_empty() {
        let end = chunks.next().and(chunks.peek()).map(|next| next.start);
        let count = rest.partition_point(|it| end.is_none_or(|end| it.span.range().start < end));
        let (own, document) = (&rest[..count], start..end.unwrap_or(text.len()));
        (rest, start) = (&rest[count..], document.end);
        if text[document.clone()].contains("{{") {
            first = first.or_else(|| caused_by_action(own, text, document));
        } else {
            // Two configurations may be the two branches of a condition.
            kept.extend(own.iter().filter(|it| it.code != Code::MultipleConfigs).cloned());
        }
    }
    let warning =
        Diagnostic::warning(Code::NotRendered, "this is a template, so it was not checked");
    let help = "render it, and check the result: helm template CHART | bootc-config check -";
    kept.extend(source.place(vec![warning.help(help).at(first?.span)]));
    kept.sort_by_key(|it| it.span.range().start);
    Some(kept)
}

fn caused_by_action<'d>(
    found: &'d [Diagnostic],
    text: &str,
    document: Range<usize>,
) -> Option<&'d Diagnostic> {
    let has_structural_action = has_structural_action(&text[document]);
    found.iter().filter(|fault| fault.is_error()).find(|fault| {
        let excerpt =
            fault.location.as_ref().map(|at| (at.excerpt.0.as_str(), at.excerpt.1.clone()));
        let (line, marked) = excerpt.unwrap_or_default();
        match fault.code {
            Code::Syntax => has_structural_action || may_break_its_line(line),
            _ => line[marked].contains("{{"),
        }
    })
}

/// Within quotes, an action does so only if it has quotes of its own.
fn may_break_its_line(line: &str) -> bool {
    line.split_once("{{").is_some_and(|(before, after)| {
        let mut actions = after.split("{{").filter_map(|rest| rest.split("}}").next());
        !before.contains(['"', '\'']) || actions.any(|action| action.contains(['"', '\'']))
    })
}

/// Whether an action stands where YAML expects a key or a value, rather than within a string.
fn has_structural_action(document: &str) -> bool {
    let mut block = None;
    document.lines().filter(|line| !line.trim().is_empty()).any(|line| {
        let (indent, content) = (line.len() - line.trim_start().len(), line.trim());
        if block.is_some_and(|header| indent > header) || content.starts_with('#') {
            return false;
        }
        block = content.trim_end_matches(['-', '+']).ends_with(['|', '>']).then_some(indent);
        content.split_once("{{").is_some_and(|(before, _)| {
            let starts_value = before.trim_end().ends_with([':', '-']) && before.ends_with(' ');
            !before.contains(['"', '\''])
                && (before.is_empty() || starts_value || before.contains(['[', '{']))
        })
    })
}

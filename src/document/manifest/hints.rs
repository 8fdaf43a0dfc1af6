//! Names causes that are hard to see: look-alike characters, and templates never rendered.

use crate::report::{Code, Diagnostic, Remedy};

/// How far around a fault to look, so that one enormous line costs no more than a short one.
const REACH: usize = 512;

/// Adds the likely cause, if the text at the fault shows one.
pub(super) fn explain(diagnostic: &mut Diagnostic, text: &str) {
    let range = diagnostic.span.range();
    let start = text.floor_char_boundary(range.start);
    let after = &text[start..text.floor_char_boundary(start + REACH)];
    let suspect = match diagnostic.code {
        _ if diagnostic.remedy == Remedy::Explained => return,
        Code::WrongType | Code::UnknownField | Code::InvalidValue => {
            &after[..after.floor_char_boundary(range.len())]
        }
        // The parser may notice a line or two late.
        Code::Syntax => {
            let before = &text[text.floor_char_boundary(start.saturating_sub(REACH))..start];
            let from = before.rmatch_indices('\n').nth(2).map_or(0, |(index, _)| index);
            &text[start - before.len() + from..start + after.find('\n').unwrap_or(after.len())]
        }
        _ => return,
    };
    let lines = || {
        let lines = suspect.lines().rev().filter(|line| !line.trim_start().starts_with('#'));
        lines.map(|line| line.split(" #").next().unwrap_or(line))
    };
    // A key with no colon is read as text that goes on, or as a value on a line of its own.
    let before = &text[text.floor_char_boundary(start.saturating_sub(REACH))..start];
    let own_line = before.trim_end_matches(' ').ends_with(['\n', '\r']) && suspect.contains(' ');
    let may_lack_colon =
        diagnostic.code == Code::Syntax || diagnostic.code == Code::WrongType && own_line;
    let no_colon = || {
        (may_lack_colon && lines().any(is_key_alone))
            .then_some(("a key with no colon after it", "put ':' after the key"))
    };
    let found = lines().find_map(|line| cause(line, diagnostic.code)).or_else(no_colon);
    if let Some((cause, help)) = found {
        diagnostic.message = format!("{}; the text has {cause}", diagnostic.message);
        diagnostic.help = Some(help.into());
    }
}

/// Whether a line is `key` or `key value`.
fn is_key_alone(line: &str) -> bool {
    let mut words = line.split_whitespace();
    words.next().is_some_and(|key| key.bytes().all(|byte| byte.is_ascii_alphabetic()))
        && words.count() < 2
        && !line.contains([':', ','])
}

fn cause(line: &str, code: Code) -> Option<(&'static str, &'static str)> {
    if line.contains("{{") || line.contains("${") || line.contains("{%") {
        return Some((
            "an unrendered template",
            "render it first, as with helm template CHART, and check the result",
        ));
    }
    if ["$ ", "% kubectl ", "kubectl "].iter().any(|prompt| line.starts_with(prompt)) {
        return Some((
            "a shell command",
            "remove that line, and keep only what the command printed",
        ));
    }
    if code == Code::Syntax && line.starts_with("```") {
        return Some(("a Markdown code fence", "remove the lines of backticks"));
    }
    if code == Code::Syntax && line.trim_start().starts_with("//") {
        return Some(("a // comment", "remove it: JSON has no comments, and YAML's start with #"));
    }
    let look_alike = line.chars().find_map(|c| match c {
        '\u{a0}' | '\u{2007}' | '\u{202f}' => {
            Some(("a non-breaking space", "replace each with an ordinary space"))
        }
        '\u{2018}'..='\u{201f}' => {
            Some(("a smart quote", "replace each with a straight quote, or remove it"))
        }
        '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}' | '\u{ad}' => {
            Some(("an invisible character", "delete it, or type the line again"))
        }
        '\u{2010}'..='\u{2015}' | '\u{2212}' => Some(("a typographic dash", "replace it with '-'")),
        '\u{ff01}'..='\u{ff5e}' => {
            Some(("a full-width character", "replace it with its ASCII form"))
        }
        '\u{fffd}' => Some(("bytes that are not UTF-8", "save the file as UTF-8")),
        _ if c.is_whitespace() && !c.is_ascii() => {
            Some(("an unusual space", "replace each with an ordinary space"))
        }
        _ => None,
    });
    let tab = code == Code::Syntax
        && line.trim_start_matches(' ').starts_with('\t')
        && !line.contains('"');
    look_alike.or(tab.then_some(("a tab in its indentation", "replace each tab with spaces")))
}

//! Names causes that are hard to see: look-alike characters, and templates never rendered.

use crate::report::{Code, Diagnostic, Remedy, Span};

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
    let (cause, help) = if let Some(found) = lines().find_map(|line| cause(line, diagnostic.code)) {
        found
    } else if let Some(key) = key_without_colon(diagnostic, text) {
        if diagnostic.code == Code::Syntax {
            diagnostic.span = key;
        }
        ("a key with no colon after it", "put ':' after the key")
    } else {
        return;
    };
    diagnostic.message = format!("{}; the text has {cause}", diagnostic.message);
    diagnostic.help = Some(help.into());
}

/// A key with no colon is read as a value on a line of its own, or as text that goes on. The parser
/// then stops at the next line that has one.
fn key_without_colon(diagnostic: &Diagnostic, text: &str) -> Option<Span> {
    let start = text.floor_char_boundary(diagnostic.span.range().start);
    let from = text.floor_char_boundary(start.saturating_sub(REACH));
    let after = &text[start..text.floor_char_boundary(start + REACH)];
    let mut end = start + after.find(['\n', '\r']).unwrap_or(after.len());
    // From the fault's line upwards, each with its offset and without its comment.
    let lines = text[from..end].rsplit(['\n', '\r']).map(|line| {
        let at = end - line.trim_start().len();
        end = end.saturating_sub(line.len() + 1);
        (at, line.split(" #").next().unwrap_or(line).trim())
    });
    let mut lines = lines.filter(|(_, line)| !line.is_empty() && !line.starts_with('#')).peekable();
    let mut key = lines.next().filter(|(_, line)| is_key_alone(line));
    match diagnostic.code {
        Code::WrongType => {
            let value = &after[..after.floor_char_boundary(diagnostic.span.range().len())];
            key = key.filter(|(at, _)| *at == start && value.contains(' '));
        }
        Code::Syntax => {
            while let Some(earlier) = lines.next_if(|(_, line)| is_key_alone(line)) {
                key = Some(earlier);
            }
            let is_block = |line: &str| line.trim_end_matches(['-', '+']).ends_with(['|', '>']);
            key = key.filter(|_| !lines.peek().is_some_and(|(_, line)| is_block(line)));
        }
        _ => return None,
    }
    key.map(|(at, line)| Span::new(at, at + line.find(char::is_whitespace).unwrap_or(line.len())))
}

/// Whether a line is `key` or `key value`.
fn is_key_alone(line: &str) -> bool {
    let (key, value) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
    key.starts_with(|c: char| c.is_ascii_alphabetic())
        && key.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"./-_".contains(&byte))
        && (value.starts_with(['{', '[', '"', '\'']) || !value.trim().contains([' ', ':', ',']))
}

fn cause(line: &str, code: Code) -> Option<(&'static str, &'static str)> {
    if code == Code::Syntax && matches!(line.trim_end(), "--" | "\u{2014}" | "\u{2014}-") {
        return Some(("a separator that is not ---", "write three dashes"));
    }
    if code == Code::Syntax
        && ["<<<<<<<", "=======", ">>>>>>>"].iter().any(|mark| line.starts_with(mark))
    {
        return Some(("a merge conflict", "keep one side, and remove the markers"));
    }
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

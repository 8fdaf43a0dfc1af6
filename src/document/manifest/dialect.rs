//! Refuses YAML that our parser accepts, but that kubectl's refuses or reads another way.

use std::ops::Range;

use granit_parser::ScalarStyle;

use super::fault::{explained, syntax};
use crate::report::Diagnostic;
use crate::syntax::identity::KIND;

/// Checks the characters of a chunk, which starts at `offset` in the file.
pub(super) fn characters(chunk: &str, offset: usize) -> Result<(), Diagnostic> {
    let mut harmless = false;
    for (index, c) in chunk.char_indices() {
        let (message, help) = match c {
            '\t' | '\n' | '\r' | ' '..='~' => continue,
            '\u{85}' | '\u{2028}' | '\u{2029}' => {
                // How these fold inside another kind's text is of no concern here.
                harmless = harmless || !chunk.contains(KIND);
                if harmless {
                    continue;
                }
                ("is invisible, and kubectl reads it as a line break", "delete it")
            }
            '\0' => (
                "is not allowed; the file may be UTF-16 with no byte-order mark, or UTF-32",
                "save it as UTF-8",
            ),
            '\u{fffe}' | '\u{ffff}' | ..'\u{a0}' => {
                ("is a control character, which YAML does not allow", "delete it")
            }
            _ => continue,
        };
        let start = offset + index;
        return Err(explained(
            format!("U+{:04X} {message}", u32::from(c)),
            start,
            start + c.len_utf8(),
        )
        .help(help));
    }
    Ok(())
}

/// Where a token stands.
#[derive(Clone, Copy, Default)]
pub(super) struct Context {
    /// Within brackets or braces.
    pub(super) flow: bool,
    /// The least column at which a value of the innermost block may continue.
    pub(super) indent: usize,
}

/// Follows the parser through one chunk.
pub(super) struct Dialect<'a> {
    /// The file, up to the end of the chunk.
    text: &'a str,
    start: usize,
    checked: usize,
    /// The indent of the last token, if that was an unquoted scalar.
    after_plain: Option<usize>,
}

impl<'a> Dialect<'a> {
    pub(super) fn new(text: &'a str, chunk: Range<usize>) -> Self {
        Self {
            text: &text[..chunk.end],
            start: chunk.start,
            checked: chunk.start,
            after_plain: None,
        }
    }

    /// Checks the blanks before a token. kubectl takes a tab at the start of a line only within
    /// brackets, or beyond the indent when it is still looking for more of an unquoted scalar.
    pub(super) fn token(
        &mut self,
        token: Range<usize>,
        context: Context,
    ) -> Result<(), Diagnostic> {
        let gap = self.text.get(self.checked..token.start).filter(|gap| gap.contains('\t'));
        let mut at = self.checked;
        for line in gap.unwrap_or_default().split_inclusive(['\n', '\r']) {
            let rest = line.trim_start_matches([' ', '-', '?', ':']);
            let column = line.len() - rest.len();
            if !line[..column].trim().is_empty() {
                self.after_plain = None;
            }
            let starts_line = at == self.start || self.text[..at].ends_with(['\n', '\r']);
            let refused = self.after_plain.map_or(!context.flow, |indent| column < indent);
            if starts_line && refused && rest.starts_with('\t') && !line.starts_with("---") {
                return Err(tab(at + column));
            }
            if !line.trim().is_empty() {
                self.after_plain = None;
            }
            at += line.len();
        }
        self.checked = self.checked.max(token.end);
        self.after_plain = None;
        Ok(())
    }

    pub(super) fn scalar(
        &mut self,
        token: Range<usize>,
        style: ScalarStyle,
        context: Context,
    ) -> Result<(), Diagnostic> {
        if style.is_omitted() || token.is_empty() {
            return Ok(());
        }
        self.token(token.clone(), context)?;
        let source = self.text.get(token.clone()).unwrap_or_default();
        let fault =
            |message: &str, help: &str| Err(syntax(message, token.start, token.end).help(help));
        if style.is_plain() {
            self.after_plain = Some(context.indent);
            if context.flow && (source.contains('?') || source.starts_with(':')) {
                return fault(
                    "within brackets, kubectl reads '?' and a leading ':' as syntax",
                    "put the text in quotes",
                );
            }
            let after = self.after(&token).strip_prefix(':');
            if context.flow
                && after.is_some_and(|after| after.starts_with([',', '[', ']', '{', '}']))
            {
                return fault(
                    "kubectl reads the ':' as part of this key",
                    "put a space after the ':'",
                );
            }
        } else if style.is_double_quoted() && has_json_escape(source) {
            return fault(
                "kubectl does not know \\/ or surrogate pairs in YAML",
                "write the character itself",
            );
        }
        Ok(())
    }

    /// Checks a `|` or `>` scalar, before `scalar` passes over it. Unless its header gives the
    /// indent, kubectl takes a tab that starts the first line for indentation.
    pub(super) fn block(&self, value: &str, token: Range<usize>) -> Result<(), Diagnostic> {
        if !value.trim_start_matches('\n').starts_with('\t') {
            return Ok(());
        }
        let source = self.text.get(self.checked..token.end).unwrap_or_default();
        let header = source.find(['|', '>']).unwrap_or(0);
        let mut indicators = source[header..].chars().take_while(|c| !c.is_whitespace());
        match indicators.any(|c| c.is_ascii_digit()) {
            true => Ok(()),
            false => Err(tab(self.checked + header + source[header..].find('\t').unwrap_or(0))),
        }
    }

    pub(super) fn anchor(&self, name: &str, token: Range<usize>) -> Result<(), Diagnostic> {
        let is_word =
            name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
        if is_word && !self.after(&token).starts_with(['[', '{']) {
            return Ok(());
        }
        let fault = syntax("kubectl does not allow this anchor", token.start, token.end);
        Err(fault.help("use letters, digits, '-' and '_', and put a space after it"))
    }

    pub(super) fn tag(&self, token: Range<usize>) -> Result<(), Diagnostic> {
        let has_hash = self.text.get(token.clone()).is_some_and(|tag| tag.contains('#'));
        if has_hash || self.after(&token).starts_with(|c: char| !c.is_ascii_whitespace()) {
            let fault = syntax("kubectl does not allow this tag", token.start, token.end);
            return Err(fault.help("remove it, or put the text in quotes"));
        }
        Ok(())
    }

    fn after(&self, token: &Range<usize>) -> &str {
        self.text.get(token.end..).unwrap_or_default()
    }
}

/// Refuses `...` with no document before it in the chunk.
pub(super) fn opening(chunk: &str, offset: usize) -> Result<(), Diagnostic> {
    let mut at = offset;
    for line in chunk.split_inclusive(['\n', '\r']) {
        if line.split([' ', '\t', '\r', '\n']).next() == Some("...") {
            return Err(syntax("this ends a document that has not begun", at, at + 3)
                .help("remove the line"));
        }
        if !matches!(line.trim_start().chars().next(), None | Some('#')) {
            break;
        }
        at += line.len();
    }
    Ok(())
}

fn tab(at: usize) -> Diagnostic {
    explained("a tab is used to indent", at, at + 1).help("replace each tab with spaces")
}

fn has_json_escape(source: &str) -> bool {
    let mut rest = source.as_bytes();
    while let Some(index) = rest.iter().position(|byte| *byte == b'\\') {
        match &rest[index + 1..] {
            [b'/', ..] | [b'u', b'd' | b'D', b'8' | b'9' | b'a'..=b'f' | b'A'..=b'F', ..] => {
                return true;
            }
            after => rest = after.get(1..).unwrap_or_default(),
        }
    }
    false
}

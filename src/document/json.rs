//! Builds a document from JSON in one pass, keeping only the parts that are asked for.
//!
//! serde_json checks every value that is passed over, and every token but a short plain string.
//! The brackets around what is kept are followed here, because its visitors are told no positions.

use std::borrow::Cow;

use serde::Deserialize;
use serde_json::value::RawValue;

use super::limits;
use super::limits::{MAX_DEPTH, MAX_VALUES};
use super::node::{Data, Entry, Node};
use crate::report::{Code, Diagnostic, Span};

/// The parts of a value to build. The rest is passed over.
/// On a list it applies to each element.
pub(crate) enum Keep {
    All,
    Nothing,
    /// A scalar, or else an empty collection of the same type.
    Outline,
    /// These keys as stated, and every other as the second says.
    Keys(&'static [(&'static str, Keep)], &'static Keep),
}

impl Keep {
    /// These keys as stated, and no others.
    pub(crate) const fn only(listed: &'static [(&'static str, Keep)]) -> Self {
        Keep::Keys(listed, &Keep::Nothing)
    }

    fn below(&'static self, key: &str) -> &'static Keep {
        let Keep::Keys(listed, others) = self else { return self };
        listed.iter().find(|(name, _)| *name == key).map_or(others, |(_, keep)| keep)
    }
}

/// Reads `bytes`, which must hold exactly one value within `limit`.
pub(crate) fn read<'a>(
    bytes: &'a [u8],
    limit: usize,
    keep: &'static Keep,
) -> Result<Node<'a>, Diagnostic> {
    limits::check_size(bytes, limit)?;
    Reader::new(bytes, &mut |_| false).only_value(keep)
}

/// Reads values that follow one another.
pub(crate) struct Reader<'r, 'a> {
    bytes: &'a [u8],
    /// Says whether an element of the outermost `items` can be forgotten as soon as it is read.
    discard: &'r mut dyn FnMut(&Node<'_>) -> bool,
    max_values: usize,
    at: usize,
    depth: usize,
    values: usize,
}

impl<'r, 'a> Reader<'r, 'a> {
    pub(crate) fn new(bytes: &'a [u8], discard: &'r mut dyn FnMut(&Node<'_>) -> bool) -> Self {
        Self { bytes, discard, max_values: MAX_VALUES, at: 0, depth: 0, values: 0 }
    }

    /// Lowers the number of values that may be held at once.
    pub(crate) fn holding(self, max_values: usize) -> Self {
        Self { max_values, ..self }
    }

    pub(crate) fn only_value(mut self, keep: &'static Keep) -> Result<Node<'a>, Diagnostic> {
        let node = self.next_value(keep)?;
        if self.is_done() { Ok(node) } else { Err(self.syntax("text follows the value")) }
    }

    pub(crate) fn is_done(&mut self) -> bool {
        self.peek().is_none()
    }

    pub(crate) fn next_value(&mut self, keep: &'static Keep) -> Result<Node<'a>, Diagnostic> {
        self.values = 0;
        self.value(keep, false)
    }

    /// `is_items` marks the `items` of the outermost object.
    fn value(&mut self, keep: &'static Keep, is_items: bool) -> Result<Node<'a>, Diagnostic> {
        let first = self.peek();
        let start = self.at;
        self.values += 1;
        let data = match first {
            _ if self.values > self.max_values => {
                return Err(self.here(limits::too_many_values(self.max_values)));
            }
            Some(open @ (b'{' | b'[')) if matches!(keep, Keep::Outline) => {
                self.skip()?;
                if open == b'{' { Data::Map([].into()) } else { Data::List([].into()) }
            }
            Some(b'{') => self.map(keep)?,
            Some(b'[') => self.list(keep, is_items)?,
            _ => scalar(self.token()?).ok_or_else(|| self.syntax("invalid number"))?,
        };
        Ok(Node { data, span: Span::new(start, self.at) })
    }

    fn map(&mut self, keep: &'static Keep) -> Result<Data<'a>, Diagnostic> {
        let mut entries = Vec::new();
        let mut more = self.open(b'}')?;
        while more {
            if self.peek() != Some(b'"') {
                return Err(self.syntax("expected a key in double quotes"));
            }
            let start = self.at;
            let key = string(self.token()?);
            let key_span = Span::new(start, self.at);
            if !self.take(b':') {
                return Err(self.syntax("expected ':'"));
            }
            match keep.below(&key) {
                Keep::Nothing => self.skip()?,
                keep => {
                    let value = self.value(keep, self.depth == 1 && key == "items")?;
                    entries.push(Entry { key, key_span, value });
                }
            }
            more = self.goes_on(b'}')?;
        }
        Ok(Data::Map(entries.into()))
    }

    fn list(&mut self, keep: &'static Keep, is_items: bool) -> Result<Data<'a>, Diagnostic> {
        let mut items = Vec::new();
        let mut more = self.open(b']')?;
        while more {
            let held = self.values;
            match self.value(keep, false)? {
                item if is_items && (self.discard)(&item) => self.values = held,
                item => items.push(item),
            }
            more = self.goes_on(b']')?;
        }
        Ok(Data::List(items.into()))
    }

    fn skip(&mut self) -> Result<(), Diagnostic> {
        self.peek();
        let (start, raw) = (self.at, self.token()?);
        if nests_deeper(raw, MAX_DEPTH - self.depth) {
            return Err(limits::too_deep().at(Span::new(start, start)));
        }
        Ok(())
    }

    /// Passes an opening bracket, and says whether anything stands before `close`.
    fn open(&mut self, close: u8) -> Result<bool, Diagnostic> {
        if self.depth == MAX_DEPTH {
            return Err(self.here(limits::too_deep()));
        }
        self.at += 1;
        let is_empty = self.take(close);
        self.depth += usize::from(!is_empty);
        Ok(!is_empty)
    }

    /// Passes a comma or `close`, and says whether it was a comma.
    fn goes_on(&mut self, close: u8) -> Result<bool, Diagnostic> {
        if self.take(close) {
            self.depth -= 1;
            Ok(false)
        } else if !self.take(b',') {
            Err(self.syntax("expected ',' or a closing bracket"))
        } else if self.peek() == Some(close) {
            Err(self.syntax("trailing comma"))
        } else {
            Ok(true)
        }
    }

    /// The text of the value that starts here, which serde_json has found valid.
    fn token(&mut self) -> Result<&'a str, Diagnostic> {
        // Most tokens are short plain strings, for which a parser costs more to set up than to run.
        if let [b'"', rest @ ..] = &self.bytes[self.at..]
            && let Some(length) =
                rest.iter().take(64).position(|byte| matches!(byte, b'"' | b'\\' | ..b' '))
            && rest[length] == b'"'
            && let Ok(plain) = str::from_utf8(&self.bytes[self.at..self.at + length + 2])
        {
            self.at += plain.len();
            return Ok(plain);
        }
        let mut parser = serde_json::Deserializer::from_slice(&self.bytes[self.at..]);
        let raw = <&RawValue>::deserialize(&mut parser).map_err(|error| {
            // Its position counts from the token's start, and so would mislead.
            let message = error.to_string();
            self.syntax(message.split(" at line ").next().unwrap_or(&message))
        })?;
        self.at += raw.get().len();
        Ok(raw.get())
    }

    /// Passes any blanks, and returns the byte after them.
    fn peek(&mut self) -> Option<u8> {
        loop {
            match self.bytes.get(self.at) {
                Some(b' ' | b'\t' | b'\r' | b'\n') => self.at += 1,
                byte => return byte.copied(),
            }
        }
    }

    fn take(&mut self, byte: u8) -> bool {
        let found = self.peek() == Some(byte);
        self.at += usize::from(found);
        found
    }

    fn syntax(&self, cause: &str) -> Diagnostic {
        self.here(Diagnostic::error(Code::Syntax, format!("not valid JSON: {cause}")))
    }

    fn here(&self, fault: Diagnostic) -> Diagnostic {
        fault.at(Span::new(self.at, self.at))
    }
}

/// Whether valid JSON has more than `levels` of nesting. serde_json sets no bound on what it skips.
fn nests_deeper(raw: &str, levels: usize) -> bool {
    if raw.len() <= 2 * levels || raw.starts_with('"') {
        return false;
    }
    let (mut depth, mut in_string, mut bytes) = (0, false, raw.bytes());
    while depth <= levels
        && let Some(byte) = bytes.next()
    {
        match byte {
            b'"' => in_string = !in_string,
            b'\\' => _ = bytes.next(),
            b'[' | b'{' if !in_string => depth += 1,
            b']' | b'}' if !in_string => depth -= 1,
            _ => {}
        }
    }
    depth > levels
}

fn scalar(raw: &str) -> Option<Data<'_>> {
    Some(match raw {
        "null" => Data::Null,
        "true" => Data::Bool(true),
        "false" => Data::Bool(false),
        _ if raw.starts_with('"') => Data::Text(string(raw)),
        _ => match raw.parse() {
            Ok(value) => Data::Int { value, octal: false },
            // The standard parser rounds exactly as the API server's does; serde_json's does not.
            Err(_) => Data::Float(raw.parse().ok()?),
        },
    })
}

fn string(raw: &str) -> Cow<'_, str> {
    let inner = raw.get(1..raw.len().saturating_sub(1)).unwrap_or(raw);
    if !inner.as_bytes().contains(&b'\\') {
        return Cow::Borrowed(inner);
    }
    // Only half a surrogate pair fails here. Kubernetes accepts one, so it stays as written.
    serde_json::from_str(raw).map_or(Cow::Borrowed(inner), Cow::Owned)
}

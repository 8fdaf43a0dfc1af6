//! Builds a document from JSON in one pass, keeping only the parts that are asked for.
//!
//! serde_json checks every value that is passed over, and every token but a plain string.
//! The brackets around what is kept are followed here, because its visitors are told no positions.

use std::borrow::Cow;

use serde::de::{Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};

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
        for (name, keep) in *listed {
            if name.len() == key.len() && *name == key {
                return keep;
            }
        }
        others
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
    /// As much of `bytes` as is UTF-8, which is checked once for all tokens.
    text: &'a str,
    /// Says whether an element of the outermost `items` can be forgotten as soon as it is read.
    discard: &'r mut dyn FnMut(&Node<'_>) -> bool,
    max_values: usize,
    at: usize,
    depth: usize,
    values: usize,
}

impl<'r, 'a> Reader<'r, 'a> {
    pub(crate) fn new(bytes: &'a [u8], discard: &'r mut dyn FnMut(&Node<'_>) -> bool) -> Self {
        let valid = |error: std::str::Utf8Error| str::from_utf8(&bytes[..error.valid_up_to()]);
        let text = str::from_utf8(bytes).or_else(valid).unwrap_or_default();
        Self { bytes, text, discard, max_values: MAX_VALUES, at: 0, depth: 0, values: 0 }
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
            Some(b'"') => Data::Text(self.string()?),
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
            let key = self.string()?;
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
        if self.plain_string().is_some() {
            return Ok(());
        }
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

    fn string(&mut self) -> Result<Cow<'a, str>, Diagnostic> {
        match self.plain_string() {
            Some(text) => Ok(Cow::Borrowed(text)),
            None => self.token().map(unescaped),
        }
    }

    /// Passes a string with no escape in it, if one starts here. Most tokens are such, and short,
    /// so that a parser costs more to set up than to run.
    fn plain_string(&mut self) -> Option<&'a str> {
        let [b'"', rest @ ..] = self.bytes.get(self.at..)? else { return None };
        let start = self.at + 1;
        let end = start + plain_length(rest)?;
        if self.bytes[end] != b'"' {
            return None;
        }
        let plain = self.text.get(start..end)?;
        self.at = end + 1;
        Some(plain)
    }

    /// The text of the value that starts here, which serde_json has found valid.
    fn token(&mut self) -> Result<&'a str, Diagnostic> {
        let mut values = serde_json::Deserializer::from_slice(&self.bytes[self.at..]).into_iter();
        if let Some(Err(error)) = values.next().map(|it| it.map(|IgnoredAny| ())) {
            // Its position counts from the token's start, and so would mislead.
            let position = format!(" at line {} column {}", error.line(), error.column());
            let message = error.to_string();
            return Err(self.syntax(message.strip_suffix(&position).unwrap_or(&message)));
        }
        let raw = match self.text.get(self.at..self.at + values.byte_offset()) {
            Some("") => return Err(self.syntax("EOF while parsing a value")),
            Some(raw) => raw,
            None => return Err(self.syntax("invalid unicode code point")),
        };
        self.at += raw.len();
        Ok(raw)
    }

    /// Passes any blanks, and returns the byte after them.
    // The policy is built for size, and would pay for a call at every token.
    #[inline(always)]
    fn peek(&mut self) -> Option<u8> {
        match self.bytes.get(self.at) {
            Some(byte @ b'!'..) => Some(*byte),
            _ => self.after_blanks(),
        }
    }

    fn after_blanks(&mut self) -> Option<u8> {
        while let Some(b' ' | b'\t' | b'\r' | b'\n') = self.bytes.get(self.at) {
            self.at += 1;
        }
        self.bytes.get(self.at).copied()
    }

    #[inline(always)]
    fn take(&mut self, byte: u8) -> bool {
        let found = matches!(self.peek(), Some(next) if next == byte);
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
        _ => match raw.parse() {
            Ok(value) => Data::Int { value, octal: false },
            // The standard parser rounds exactly as the API server's does; serde_json's does not.
            Err(_) => Data::Float(raw.parse().ok()?),
        },
    })
}

/// Where the first quote, backslash or control character is. It looks at eight bytes at a time,
/// and gives up on the last few.
fn plain_length(mut bytes: &[u8]) -> Option<usize> {
    const ONES: u64 = u64::MAX / 255;
    let mut length = 0;
    while let [a, b, c, d, e, f, g, h, rest @ ..] = bytes {
        let word = u64::from_le_bytes([*a, *b, *c, *d, *e, *f, *g, *h]);
        // In each, an ASCII byte borrows its top bit only if it is the one that is looked for.
        let control = word.wrapping_sub(ONES * b' ' as u64);
        let quote = (word ^ (ONES * b'"' as u64)).wrapping_sub(ONES);
        let backslash = (word ^ (ONES * b'\\' as u64)).wrapping_sub(ONES);
        let marks = (control | quote | backslash) & !word & (ONES << 7);
        if marks != 0 {
            return Some(length + marks.trailing_zeros() as usize / 8);
        }
        (bytes, length) = (rest, length + 8);
    }
    None
}

fn unescaped(raw: &str) -> Cow<'_, str> {
    let inner = raw.get(1..raw.len().saturating_sub(1)).unwrap_or(raw);
    // Only half a surrogate pair fails here. Kubernetes accepts one, so it stays as written.
    let text = serde_json::Deserializer::from_str(raw).deserialize_any(Escaped);
    text.ok().flatten().map_or(Cow::Borrowed(inner), Cow::Owned)
}

/// Takes a string that had escapes. It refuses nothing, since the wording of serde's refusals would
/// add 6 KB to the policy.
struct Escaped;

macro_rules! ignore {
    ($($method:ident($($value:ty)?))+) => {$(
        fn $method<E>(self $(, _: $value)?) -> Result<Option<String>, E> {
            Ok(None)
        }
    )+};
}

impl<'a> Visitor<'a> for Escaped {
    type Value = Option<String>;

    fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("a string")
    }

    fn visit_str<E>(self, text: &str) -> Result<Option<String>, E> {
        Ok(Some(text.into()))
    }

    ignore!(visit_borrowed_str(&'a str) visit_unit() visit_bool(bool) visit_i64(i64) visit_u64(u64) visit_f64(f64));

    fn visit_seq<A: SeqAccess<'a>>(self, _: A) -> Result<Option<String>, A::Error> {
        Ok(None)
    }

    fn visit_map<A: MapAccess<'a>>(self, _: A) -> Result<Option<String>, A::Error> {
        Ok(None)
    }
}

//! Builds a document from JSON in one pass, keeping only the parts that are asked for.
//!
//! serde_json does the parsing. It tells a visitor no positions, so a cursor follows it through
//! the text: between two tokens of valid JSON there are only blanks, commas and colons.

use std::borrow::Cow;
use std::fmt;

use serde::Deserialize;
use serde::de::{DeserializeSeed, Deserializer, Error, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use crate::diagnostic::{Code, Diagnostic};
use crate::document::{Data, Discard, Entry, Node, Span};
use crate::limits::{self, MAX_DEPTH, MAX_VALUES};

/// The parts of a value to build. The rest is checked for syntax and depth, then forgotten.
/// On a list it applies to each element.
pub(crate) enum Keep {
    All,
    Nothing,
    /// These keys as stated, and no others.
    Only(&'static [(&'static str, Keep)]),
    /// These keys as stated, and all of the others.
    Except(&'static [(&'static str, Keep)]),
}

impl Keep {
    fn below(&'static self, key: &str) -> &'static Keep {
        let (listed, others) = match self {
            Keep::Only(listed) => (listed, &Keep::Nothing),
            Keep::Except(listed) => (listed, &Keep::All),
            _ => return self,
        };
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
    let text = str::from_utf8(bytes).map_err(|_| syntax("it is not UTF-8", 0))?;
    let mut reader = Reader::new(text, |_| false);
    let node = reader.value(keep)?;
    if reader.is_done() { Ok(node) } else { Err(syntax("text follows the value", reader.at)) }
}

fn syntax(cause: &str, at: usize) -> Diagnostic {
    Diagnostic::error(Code::Syntax, format!("not valid JSON: {cause}")).at(Span::new(at, at))
}

/// Reads values that follow one another.
pub(crate) struct Reader<'a> {
    text: &'a str,
    discard: Discard,
    at: usize,
    depth: usize,
    values: usize,
    exceeded: Option<Diagnostic>,
}

impl<'a> Reader<'a> {
    pub(crate) fn new(text: &'a str, discard: Discard) -> Self {
        Self { text, discard, at: 0, depth: 0, values: 0, exceeded: None }
    }

    pub(crate) fn is_done(&self) -> bool {
        self.text[self.at..].bytes().all(|byte| b" \t\r\n".contains(&byte))
    }

    pub(crate) fn value(&mut self, keep: &'static Keep) -> Result<Node<'a>, Diagnostic> {
        let start = self.at;
        let rest = &self.text[start..];
        let mut parser = serde_json::Deserializer::from_str(rest);
        // Our own bound, which is deeper than serde_json's, protects the stack.
        parser.disable_recursion_limit();
        self.values = 0;
        Builder { reader: self, keep, is_items: false }.deserialize(&mut parser).map_err(|error| {
            self.exceeded.take().unwrap_or_else(|| {
                let lines = rest.as_bytes().split_inclusive(|byte| *byte == b'\n');
                let before: usize =
                    lines.take(error.line().saturating_sub(1)).map(<[u8]>::len).sum();
                let message = error.to_string();
                // The position goes in the span: serde_json's counts from this value's start.
                let cause = message.trim_end_matches(|c: char| c.is_ascii_digit());
                let cause = cause
                    .trim_end_matches(" column ")
                    .trim_end_matches(|c: char| c.is_ascii_digit());
                syntax(
                    cause.trim_end_matches(" at line "),
                    start + before + error.column().saturating_sub(1),
                )
            })
        })
    }

    /// Moves the cursor to the next token, and returns its first byte.
    fn next_token(&mut self) -> Option<u8> {
        loop {
            match self.text.as_bytes().get(self.at) {
                Some(b' ' | b'\t' | b'\r' | b'\n' | b',' | b':') => self.at += 1,
                byte => return byte.copied(),
            }
        }
    }

    /// Moves the cursor past a key or scalar that serde_json has just read.
    fn pass(&mut self, raw: &RawValue) -> Span {
        self.next_token();
        let start = self.at;
        self.at += raw.get().len();
        Span::new(start, self.at)
    }

    fn exceed<E: Error>(&mut self, limit: Diagnostic) -> E {
        self.exceeded = Some(limit.at(Span::new(self.at, self.at)));
        E::custom("limit")
    }
}

struct Builder<'r, 'a> {
    reader: &'r mut Reader<'a>,
    keep: &'static Keep,
    /// Whether this value is the `items` of the outermost object.
    is_items: bool,
}

impl<'a> DeserializeSeed<'a> for Builder<'_, 'a> {
    type Value = Node<'a>;

    fn deserialize<D: Deserializer<'a>>(self, parser: D) -> Result<Node<'a>, D::Error> {
        let Self { reader, keep, is_items } = self;
        let kept = !matches!(keep, Keep::Nothing);
        reader.values += usize::from(kept);
        if reader.values > MAX_VALUES {
            return Err(reader.exceed(limits::too_many_values()));
        }
        let Some(bracket @ (b'{' | b'[')) = reader.next_token() else {
            let raw = <&RawValue>::deserialize(parser)?;
            let data = if kept { scalar(raw.get()).map_err(Error::custom)? } else { Data::Null };
            return Ok(Node { data, span: reader.pass(raw) });
        };
        if reader.depth == MAX_DEPTH {
            return Err(reader.exceed(limits::too_deep()));
        }
        let start = reader.at;
        reader.at += 1;
        reader.depth += 1;
        let visitor = Builder { reader, keep, is_items };
        let data = match bracket {
            b'{' => parser.deserialize_map(visitor)?,
            _ => parser.deserialize_seq(visitor)?,
        };
        reader.depth -= 1;
        reader.next_token();
        reader.at += 1;
        Ok(Node { data, span: Span::new(start, reader.at) })
    }
}

impl<'a> Visitor<'a> for Builder<'_, 'a> {
    type Value = Data<'a>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a value")
    }

    fn visit_map<A: MapAccess<'a>>(self, mut map: A) -> Result<Data<'a>, A::Error> {
        let reader = self.reader;
        let skipped = matches!(self.keep, Keep::Nothing);
        let mut entries = Vec::new();
        while let Some(raw) = map.next_key::<&RawValue>()? {
            let key_span = reader.pass(raw);
            let key = if skipped { Cow::Borrowed("") } else { string(raw.get()) };
            let keep = self.keep.below(&key);
            let is_items = reader.depth == 1 && key == "items";
            let value = map.next_value_seed(Builder { reader, keep, is_items })?;
            if !matches!(keep, Keep::Nothing) {
                entries.push(Entry { key, key_span, value });
            }
        }
        Ok(if skipped { Data::Null } else { Data::Map(entries.into()) })
    }

    fn visit_seq<A: SeqAccess<'a>>(self, mut seq: A) -> Result<Data<'a>, A::Error> {
        let Self { reader, keep, is_items } = self;
        let skipped = matches!(keep, Keep::Nothing);
        let mut items = Vec::new();
        loop {
            let held = reader.values;
            match seq.next_element_seed(Builder { reader, keep, is_items: false })? {
                None if skipped => return Ok(Data::Null),
                None => return Ok(Data::List(items.into())),
                Some(item) if skipped || is_items && (reader.discard)(&item) => {
                    reader.values = held
                }
                Some(item) => items.push(item),
            }
        }
    }
}

fn scalar(raw: &str) -> Result<Data<'_>, &'static str> {
    Ok(match raw {
        "null" => Data::Null,
        "true" => Data::Bool(true),
        "false" => Data::Bool(false),
        _ if raw.starts_with('"') => Data::Text(string(raw)),
        _ => match raw.parse() {
            Ok(value) => Data::Int { value, octal: false },
            // The standard parser rounds exactly as the API server's does; serde_json's does not.
            Err(_) => Data::Float(raw.parse().map_err(|_| "invalid number")?),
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

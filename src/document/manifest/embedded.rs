//! Places the contents of a string, such as an inline patch, in the file that holds it.
//!
//! Whatever the string's style, its visible characters stand in the file in the same order.

use crate::document::{Data, Entry, Node};
use crate::report::Span;

pub(super) struct Places {
    whole: Span,
    /// For each visible character, where it starts in the string, and its bytes in the file.
    characters: Vec<(u32, Span)>,
}

impl Places {
    /// `string` is the value of the scalar at `whole` in `file`.
    pub(super) fn new(file: &str, whole: Span, string: &str) -> Self {
        let written = file.get(whole.range()).unwrap_or_default();
        let visible = || string.char_indices().filter(|(_, c)| !c.is_whitespace());
        let header = written.find('\n').filter(|_| written.starts_with(['|', '>']));
        let quote = written.chars().next().filter(|c| matches!(c, '"' | '\''));
        let mut readings =
            [Some((0, None)), header.map(|end| (end, None)), quote.map(|c| (1, Some(c)))]
                .into_iter()
                .flatten();
        let characters = readings.find_map(|(skip, quote)| {
            let body =
                written.get(skip..written.len().saturating_sub(usize::from(quote.is_some())))?;
            let (mut units, start) = (units(body, quote), whole.range().start + skip);
            let pairs = visible().map(|(index, c)| {
                let (at, unit) =
                    units.next().filter(|(_, unit)| quote.is_some() || unit.starts_with(c))?;
                Some((index as u32, Span::new(start + at, start + at + unit.len())))
            });
            let pairs: Vec<_> = pairs.collect::<Option<_>>()?;
            units.next().is_none().then_some(pairs)
        });
        Self { whole, characters: characters.unwrap_or_default() }
    }

    /// Whether the string is written elsewhere, as an alias's is. All of it then has one place.
    pub(super) fn are_unknown(&self) -> bool {
        self.characters.is_empty()
    }

    pub(super) fn span(&self, inner: Span) -> Span {
        let before =
            |offset: usize| self.characters.partition_point(|(at, _)| (*at as usize) < offset);
        let (first, end) = (before(inner.range().start), before(inner.range().end));
        match (
            &self.characters[first..end.max(first)],
            self.characters.get(first).or(self.characters.last()),
        ) {
            ([.., (_, last)], Some((_, first))) => Span::new(first.range().start, last.range().end),
            (_, Some((_, next))) => Span::new(next.range().start, next.range().start),
            (_, None) => self.whole,
        }
    }

    pub(super) fn node(&self, inner: &Node<'_>) -> Node<'static> {
        let entry = |entry: &Entry<'_>| Entry {
            key: entry.key.to_string().into(),
            key_span: self.span(entry.key_span),
            value: self.node(&entry.value),
        };
        let data = match &inner.data {
            Data::Null => Data::Null,
            Data::Bool(value) => Data::Bool(*value),
            &Data::Int { value, octal } => Data::Int { value, octal },
            Data::Float(value) => Data::Float(*value),
            Data::Text(text) => Data::Text(text.to_string().into()),
            Data::List(items) => Data::List(items.iter().map(|item| self.node(item)).collect()),
            Data::Map(entries) => Data::Map(entries.iter().map(entry).collect()),
        };
        Node { data, span: self.span(inner.span) }
    }
}

/// What is written for each visible character between two of `quote`, with its offset.
fn units(body: &str, quote: Option<char>) -> impl Iterator<Item = (usize, &str)> {
    let mut at = 0;
    let all = std::iter::from_fn(move || {
        let mut rest = body[at..].chars();
        let (first, second) = (rest.next()?, rest.next());
        let (length, is_blank) = match (quote, first, second) {
            (Some('"'), '\\', Some('x')) => (4, false),
            (Some('"'), '\\', Some('u')) => (6, false),
            (Some('"'), '\\', Some('U')) => (10, false),
            (Some('"'), '\\', Some(c)) => {
                (1 + c.len_utf8(), c.is_whitespace() || "nrtvfNLP_".contains(c))
            }
            (Some('\''), '\'', Some('\'')) => (2, false),
            _ => (first.len_utf8(), first.is_whitespace()),
        };
        let unit = (at, body.get(at..at + length)?);
        at += length;
        Some((!is_blank).then_some(unit))
    });
    all.flatten()
}

//! Builds a document from the YAML parser's events, with kubectl's anchors, merges and keys.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::ops::Range;

use granit_parser::{
    ErrorKind, Event, Parser, ScalarStyle, ScanError, StrInput, StructureStyle, Tag,
};

use super::dialect::{self, Context, Dialect};
use super::fault::{explained, syntax};
use super::scalar;
use crate::document::limits::{MAX_DEPTH, MAX_VALUES};
use crate::document::{Data, Entry, Node, limits};
use crate::report::{Code, Diagnostic, Span, escape};

/// Says whether an element of a document's `items` can be forgotten as soon as it is read.
pub(crate) type Discard<'d> = &'d dyn Fn(&Node<'_>) -> bool;

/// How many values the aliases of one input may stand for.
pub(super) struct AliasBudget(Option<usize>);

impl AliasBudget {
    pub(super) fn for_input(text: &str) -> Self {
        Self(Some(MAX_VALUES + text.len() / 8))
    }

    pub(super) fn is_spent(&self) -> bool {
        self.0.is_none()
    }
}

/// The document in one chunk of `text`, unless the chunk is empty.
pub(super) fn read<'a>(
    text: &'a str,
    chunk: Range<usize>,
    discard: Discard<'_>,
    budget: &mut AliasBudget,
    shared: &mut Vec<Span>,
) -> Result<Option<Node<'a>>, Diagnostic> {
    let source = &text[chunk.clone()];
    dialect::characters(source, chunk.start)?;
    dialect::opening(source, chunk.start)?;
    let options = granit_parser::options! {
        bom_inside_document_as_content: true,
        block_scalar_indent_at_least_one: true,
        disallow_directives: true,
        emit_anchor_events: true,
        block_nesting_limit: MAX_DEPTH + 1,
        flow_nesting_limit: MAX_DEPTH + 1,
    };
    let builder = Builder {
        parser: Parser::new_from_str_with_options(source, options),
        dialect: Dialect::new(text, chunk.clone()),
        text,
        chunk,
        discard,
        budget,
        shared,
        anchors: HashMap::new(),
        depth: 0,
        deepest: 0,
        held: 0,
        expanded: 0,
        aliased: 0,
    };
    builder.document()
}

struct Anchor<'a> {
    node: Node<'a>,
    /// What it adds to `expanded` and to `depth` wherever it is used.
    values: usize,
    height: usize,
}

/// An event, with its bytes in the file and its column.
type Placed<'a> = (Event<'a>, Range<usize>, usize);

struct Builder<'r, 'a> {
    parser: Parser<'a, StrInput<'a>>,
    dialect: Dialect<'a>,
    text: &'a str,
    chunk: Range<usize>,
    discard: Discard<'r>,
    budget: &'r mut AliasBudget,
    /// The anchored values that an alias refers to.
    shared: &'r mut Vec<Span>,
    anchors: HashMap<usize, Anchor<'a>>,
    depth: usize,
    deepest: usize,
    /// Values in memory now.
    held: usize,
    /// Values read so far were every alias written out, and how many of those came from aliases.
    expanded: usize,
    aliased: usize,
}

impl<'a> Builder<'_, 'a> {
    fn document(mut self) -> Result<Option<Node<'a>>, Diagnostic> {
        let mut document = None;
        loop {
            match self.next()? {
                (Event::StreamEnd { .. }, ..) => break,
                (Event::DocumentStart { .. }, range, _) if document.is_some() => {
                    let fault = explained(
                        "kubectl would drop everything from here on",
                        range.start,
                        range.end,
                    );
                    return Err(
                        fault.help("separate documents with a line of ---, ended by LF or CRLF")
                    );
                }
                (Event::DocumentStart { .. }, ..) => {
                    let event = self.next()?;
                    document = Some(self.node(event, Context::default(), false)?);
                }
                _ => {}
            }
        }
        self.dialect.token(self.chunk.end..self.chunk.end, Context::default())?;
        Ok(document)
    }

    fn next(&mut self) -> Result<Placed<'a>, Diagnostic> {
        loop {
            let (event, span) = match self.parser.next_event() {
                Some(next) => next.map_err(|error| self.unreadable(&error))?,
                None => {
                    return Err(syntax(
                        "the document ends too soon",
                        self.chunk.end,
                        self.chunk.end,
                    ));
                }
            };
            let in_file = |span: granit_parser::Span| {
                let bytes = span.byte_range().unwrap_or_default();
                self.chunk.start + bytes.start..self.chunk.start + bytes.end
            };
            if let Some(tag) = span.tag_span() {
                self.dialect.tag(in_file(tag))?;
            }
            let range = in_file(span);
            match event {
                Event::Anchor { name, .. } => self.dialect.anchor(&name, range)?,
                event => return Ok((event, range, span.start.col())),
            }
        }
    }

    fn unreadable(&self, error: &ScanError) -> Diagnostic {
        let at = self.chunk.start + error.marker().byte_offset().unwrap_or_default();
        let fault = syntax(format!("not valid YAML: {}", escape(&error.info(), 200)), at, at);
        match error.kind() {
            ErrorKind::RecursionLimitExceeded => limits::too_deep().at(fault.span),
            ErrorKind::DirectiveDisallowed => {
                fault.help("remove the line: kubectl cannot read directives")
            }
            ErrorKind::UnknownAnchor => {
                fault.help("define the anchor earlier in the same document")
            }
            _ => fault
                .help("check the indentation, quotes and colons on this line and the one before"),
        }
    }

    /// `is_items` marks the `items` of the outermost map.
    fn node(
        &mut self,
        (event, range, column): Placed<'a>,
        context: Context,
        is_items: bool,
    ) -> Result<Node<'a>, Diagnostic> {
        let span = Span::new(range.start, range.end);
        let (expanded, deepest) = (self.expanded, std::mem::replace(&mut self.deepest, self.depth));
        let anchor_id = event.anchor_id();
        self.grow(1, 0, span)?;
        let node = match event {
            Event::Alias { anchor_id, .. } => {
                self.dialect.token(range, context)?;
                self.alias(anchor_id, span)?
            }
            Event::Scalar { value, style, tag, .. } => {
                self.scalar(value, style, tag.as_deref(), span, context)?
            }
            Event::SequenceStart { style, .. } => {
                self.collection(false, style, (range, column), context, is_items)?
            }
            Event::MappingStart { style, .. } => {
                self.collection(true, style, (range, column), context, false)?
            }
            _ => return Err(syntax("a value is missing", range.start, range.end)),
        };
        if let Some(id) = anchor_id {
            let (values, height) = (self.expanded - expanded, self.deepest - self.depth);
            self.anchors.insert(id, Anchor { node: node.clone(), values, height });
        }
        self.deepest = self.deepest.max(deepest);
        Ok(node)
    }

    fn scalar(
        &mut self,
        value: Cow<'a, str>,
        style: ScalarStyle,
        tag: Option<&Tag>,
        span: Span,
        context: Context,
    ) -> Result<Node<'a>, Diagnostic> {
        if style.is_literal() || style.is_folded() {
            self.dialect.block(&value, span.range())?;
        }
        self.dialect.scalar(span.range(), style, context)?;
        // Each alias of a text is copied or searched again, so long text counts for more.
        self.expanded += value.len() / 32;
        Ok(Node { data: scalar::read(value, style, tag).map_err(|fault| fault.at(span))?, span })
    }

    fn grow(&mut self, values: usize, height: usize, span: Span) -> Result<(), Diagnostic> {
        self.held += values;
        self.expanded += values;
        self.deepest = self.deepest.max(self.depth + height);
        if self.deepest > MAX_DEPTH {
            return Err(limits::too_deep().at(span));
        }
        if self.held > MAX_VALUES {
            return Err(limits::too_many_values(MAX_VALUES).at(span));
        }
        Ok(())
    }

    fn alias(&mut self, id: usize, span: Span) -> Result<Node<'a>, Diagnostic> {
        let Some(&Anchor { ref node, values, height }) = self.anchors.get(&id) else {
            return Err(Diagnostic::error(Code::Syntax, "this alias is inside its own anchor")
                .help("write the value out")
                .at(span));
        };
        if self.shared.last() != Some(&node.span) {
            self.shared.push(node.span);
        }
        let node = Node { data: node.data.clone(), span };
        self.aliased += values;
        self.budget.0 = self.budget.0.and_then(|left| left.checked_sub(values));
        // kubectl's own bound: of more than 1,000 values, at most 99 in 100 come from aliases.
        let total = self.expanded + values;
        let lopsided = total > 1000 && total - self.aliased < total / 100;
        if lopsided || self.budget.is_spent() || self.held + values > MAX_VALUES {
            let fault = Diagnostic::error(Code::TooLarge, "the aliases expand to too many values");
            return Err(fault.help("write the values out").at(span));
        }
        self.grow(values, height, span)?;
        Ok(node)
    }

    fn collection(
        &mut self,
        is_map: bool,
        style: StructureStyle,
        (opening, column): (Range<usize>, usize),
        outer: Context,
        is_items: bool,
    ) -> Result<Node<'a>, Diagnostic> {
        let flow = matches!(style, StructureStyle::Flow);
        let inner = if flow || outer.flow {
            Context { flow: true, ..outer }
        } else {
            Context { flow, indent: column + 1 }
        };
        if flow {
            self.dialect.token(opening.clone(), outer)?;
        }
        self.grow(0, 1, Span::new(opening.start, opening.end))?;
        self.depth += 1;
        let (mut items, mut entries, mut merged) = (Vec::new(), Vec::new(), Vec::new());
        let mut end = opening.end;
        loop {
            let held = self.held;
            let event = self.next()?;
            if let (Event::SequenceEnd { .. } | Event::MappingEnd { .. }, closing, _) = event {
                if flow {
                    end = closing.end;
                    self.dialect.token(closing, inner)?;
                }
                break;
            }
            let item = self.node(event, inner, false)?;
            end = item.span.range().end;
            if is_map {
                end = self.entry(item, inner, &mut entries, &mut merged)?.max(end);
            } else if is_items && (self.discard)(&item) {
                self.held = held;
            } else {
                items.push(item);
            }
        }
        self.depth -= 1;
        let data = if is_map {
            Data::Map(settle(entries, &merged).into())
        } else {
            Data::List(items.into())
        };
        Ok(Node { data, span: Span::new(opening.start, end) })
    }

    /// Reads the value of `key` into `entries`, and returns where it ends.
    fn entry(
        &mut self,
        key: Node<'a>,
        context: Context,
        entries: &mut Vec<Entry<'a>>,
        merged: &mut Vec<bool>,
    ) -> Result<usize, Diagnostic> {
        let key_span = key.span;
        let is_merge = self.text.get(key_span.range()) == Some("<<");
        let key = key_text(key)?;
        // Keys are not values, as JSON counts them.
        self.held -= 1;
        let event = self.next()?;
        let is_alias = event.0.is_alias();
        let mut value = self.node(event, context, self.depth == 1 && key == "items")?;
        let end = value.span.range().end;
        if !is_merge {
            if value.span.range().is_empty() {
                value.span = key_span;
            }
            entries.push(Entry { key, key_span, value });
            merged.push(false);
            return Ok(end);
        }
        merge(&value, is_alias, entries, merged)?;
        Ok(end)
    }
}

fn key_text(key: Node<'_>) -> Result<Cow<'_, str>, Diagnostic> {
    Ok(match key.data {
        Data::Text(text) => text,
        Data::Bool(_) | Data::Int { .. } => key.describe().into(),
        Data::Float(value) => scalar::float_key(value).into(),
        _ => {
            let fault =
                Diagnostic::error(Code::Syntax, format!("a key cannot be {}", key.describe()));
            return Err(fault.help("put the key in quotes").at(key.span));
        }
    })
}

/// Adds the entries that the value of a `<<` stands for.
fn merge<'a>(
    value: &Node<'a>,
    is_alias: bool,
    entries: &mut Vec<Entry<'a>>,
    merged: &mut Vec<bool>,
) -> Result<(), Diagnostic> {
    // Of several maps to merge, the first wins.
    for source in
        value.list().filter(|_| !is_alias).unwrap_or(std::slice::from_ref(value)).iter().rev()
    {
        if !source.is_map() {
            let fault =
                Diagnostic::error(Code::Syntax, format!("<< cannot merge {}", source.describe()));
            return Err(fault.help("give it a map, or a list of maps").at(source.span));
        }
        // A key that the source repeats would be dropped, so it must stay to be reported.
        let mut later = HashSet::new();
        let mut droppable: Vec<_> =
            source.entries().iter().rev().map(|entry| later.insert(&entry.key)).collect();
        droppable.reverse();
        entries.extend_from_slice(source.entries());
        merged.append(&mut droppable);
    }
    Ok(())
}

/// Drops merged entries that a later one overrides. In kubectl a merge also overrides the keys
/// written before it; those stay, to be reported as duplicates.
fn settle<'a>(entries: Vec<Entry<'a>>, merged: &[bool]) -> Vec<Entry<'a>> {
    if !merged.contains(&true) {
        return entries;
    }
    let mut later = HashSet::new();
    let pairs = entries.into_iter().zip(merged).rev();
    let kept = pairs.filter(|(entry, merged)| later.insert(entry.key.clone()) || !**merged);
    let mut entries: Vec<_> = kept.map(|(entry, _)| entry).collect();
    entries.reverse();
    entries
}

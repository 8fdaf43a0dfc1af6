//! Reads a file as kubectl does: bytes, then text, documents, and the objects in them.

mod dialect;
#[cfg(feature = "manifest")]
mod embedded;
pub(crate) mod encoding;
mod fault;
mod hints;
mod locate;
pub(crate) mod scalar;
pub(crate) mod split;
mod yaml;

use std::borrow::Cow;
use std::ops::Range;

use crate::document::Node;
use crate::document::json::{self, Keep};
use crate::document::limits::{self, MAX_INPUT_BYTES};
use crate::report::{Code, Diagnostic, Findings, Location, Span};
use yaml::Discard;

/// Is given each document, and records what it finds.
pub(crate) type Visit<'v> = &'v mut dyn FnMut(&Node<'_>, &mut Findings);

/// The text of a file.
pub(crate) struct Source<'a> {
    pub(crate) file: &'a str,
    pub(crate) text: Cow<'a, str>,
}

impl<'a> Source<'a> {
    pub(crate) fn new(file: &'a str, bytes: &'a [u8]) -> Result<Self, Diagnostic> {
        match limits::check_size(bytes, MAX_INPUT_BYTES) {
            Ok(()) => Ok(Self { file, text: encoding::decode(bytes) }),
            Err(fault) => Err(Self { file, text: "".into() }.place(vec![fault]).remove(0)),
        }
    }

    /// Calls `visit` on each document, and returns all that was found, placed and in order.
    pub(crate) fn read(&self, discard: Discard<'_>, visit: Visit<'_>) -> Vec<Diagnostic> {
        let mut findings = Findings::default();
        if is_json(&self.text) {
            json_stream(&self.text, discard, visit, &mut findings);
        } else {
            self.yaml(0..self.text.len(), discard, visit, &mut findings);
        }
        let shared = std::mem::take(&mut findings.shared);
        let mut found = findings.into_vec();
        locate::withhold_fixes(&mut found, shared);
        self.place(found)
    }

    /// Calls `visit` on each YAML document in a part of the text.
    pub(crate) fn yaml(
        &self,
        part: Range<usize>,
        discard: Discard<'_>,
        visit: Visit<'_>,
        findings: &mut Findings,
    ) {
        let mut aliases = yaml::AliasBudget::for_input(&self.text);
        for chunk in split::chunks(&self.text[..part.end], part.start) {
            let document = chunk.and_then(|chunk| {
                yaml::read(&self.text, chunk, discard, &mut aliases, &mut findings.shared)
            });
            if let Some(Some(document)) = findings.ok(document) {
                visit(&document, findings);
            }
            if findings.is_full() || aliases.is_spent() {
                break;
            }
        }
    }

    /// Gives each diagnostic its location, and the cause that the text there shows.
    pub(crate) fn place(&self, mut found: Vec<Diagnostic>) -> Vec<Diagnostic> {
        found.iter_mut().for_each(|diagnostic| hints::explain(diagnostic, &self.text));
        locate::place(&mut found, self.file, &self.text);
        found
    }

    /// The YAML documents that a string in this file holds, with their places in this file.
    #[cfg(feature = "manifest")]
    pub(crate) fn embedded(
        &self,
        string: &Node<'_>,
        findings: &mut Findings,
    ) -> Vec<Node<'static>> {
        let inner = Source { file: self.file, text: string.text().unwrap_or_default().into() };
        let places = embedded::Places::new(&self.text, string.span, &inner.text);
        let (mut documents, mut found) = (Vec::new(), Findings::default());
        let mut keep =
            |document: &Node<'_>, _: &mut Findings| documents.push(places.node(document));
        inner.yaml(0..inner.text.len(), &|_| false, &mut keep, &mut found);
        findings.shared.extend(found.shared.iter().map(|span| places.span(*span)));
        findings.shared.extend(places.are_unknown().then_some(string.span));
        for fault in found.into_vec() {
            let span = places.span(fault.span);
            findings.push(fault.at(span));
        }
        documents
    }

    pub(crate) fn locate(&self, span: Span) -> Option<Box<Location>> {
        self.place(vec![Diagnostic::error(Code::Io, "").at(span)]).pop()?.location
    }
}

/// kubectl decides by the first 4 KiB.
fn is_json(text: &str) -> bool {
    text[..text.floor_char_boundary(4096)].trim_start().starts_with('{')
}

fn json_stream(text: &str, mut discard: Discard<'_>, visit: Visit<'_>, findings: &mut Findings) {
    let mut reader = json::Reader::new(text.as_bytes(), &mut discard);
    while !reader.is_done() && !findings.is_full() {
        match reader.next_value(&Keep::All) {
            Ok(document) => visit(&document, findings),
            Err(fault) if fault.code == Code::Syntax => {
                let help = "a file that starts with '{' must be strict JSON; for YAML, start it with a line of ---";
                return findings.push(fault.help(help));
            }
            Err(fault) => return findings.push(fault),
        }
    }
}

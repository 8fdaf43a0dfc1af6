//! Reads a file as kubectl does: bytes, then text, documents, and the objects in them.

mod dialect;
mod fault;
mod hints;
mod locate;
pub(crate) mod scalar;
mod split;
mod yaml;

use std::borrow::Cow;

use yaml::Discard;

use crate::document::json::Keep;
use crate::document::limits::MAX_INPUT_BYTES;
use crate::document::{Node, json, limits};
use crate::report::{Code, Diagnostic, Findings, Location};

/// Calls `visit` on each document of a file, and returns all that was found, placed and in order.
pub(crate) fn read(
    file: &str,
    bytes: &[u8],
    discard: Discard,
    visit: &mut dyn FnMut(&Node<'_>, &mut Findings),
) -> Vec<Diagnostic> {
    if let Err(mut fault) = limits::check_size(bytes, MAX_INPUT_BYTES) {
        let excerpt = Default::default();
        fault.location =
            Some(Box::new(Location { file: file.into(), line: 1, column: 1, excerpt }));
        return vec![fault];
    }
    let text = decode(bytes);
    let mut findings = Findings::default();
    if is_json(&text) {
        json_stream(&text, discard, visit, &mut findings);
    } else {
        let mut aliases = yaml::AliasBudget::for_input(&text);
        for chunk in split::chunks(&text) {
            let document = chunk.and_then(|chunk| yaml::read(&text, chunk, discard, &mut aliases));
            if let Some(Some(document)) = findings.ok(document) {
                visit(&document, &mut findings);
            }
            if findings.is_full() || aliases.is_spent() {
                break;
            }
        }
    }
    let mut found = findings.into_vec();
    found.iter_mut().for_each(|diagnostic| hints::explain(diagnostic, &text));
    locate::place(&mut found, file, &text);
    found
}

/// A byte-order mark chooses the encoding. Bad bytes become U+FFFD, as they do in kubectl.
fn decode(bytes: &[u8]) -> Cow<'_, str> {
    let utf16 = |bytes: &[u8], unit: fn([u8; 2]) -> u16| {
        let (pairs, odd) = bytes.as_chunks();
        let units = pairs.iter().copied().map(unit).chain(odd.iter().map(|_| 0xfffd));
        char::decode_utf16(units).map(|c| c.unwrap_or(char::REPLACEMENT_CHARACTER)).collect()
    };
    match bytes {
        [0xff, 0xfe, rest @ ..] => utf16(rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => utf16(rest, u16::from_be_bytes),
        [0xef, 0xbb, 0xbf, rest @ ..] | rest => String::from_utf8_lossy(rest),
    }
}

/// kubectl decides by the first 4 KiB.
fn is_json(text: &str) -> bool {
    text[..text.floor_char_boundary(4096)].trim_start().starts_with('{')
}

fn json_stream(
    text: &str,
    mut discard: Discard,
    visit: &mut dyn FnMut(&Node<'_>, &mut Findings),
    findings: &mut Findings,
) {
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

//! kubectl's reading of YAML scalars: YAML 1.1's booleans, and Go's numbers.

use std::borrow::Cow;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use granit_parser::{ScalarStyle, Tag};

use crate::document::Data;
use crate::report::{Code, Diagnostic, quote};
use crate::syntax::timestamp::is_timestamp;

/// The value of any scalar.
pub(super) fn read<'a>(
    text: Cow<'a, str>,
    style: ScalarStyle,
    tag: Option<&Tag>,
) -> Result<Data<'a>, Diagnostic> {
    let text = if style.is_omitted() { Cow::Borrowed("") } else { text };
    let data = match tag.map(|tag| tag.suffix_in_namespace("tag:yaml.org,2002:")) {
        None if style.is_plain() => plain(text),
        Some(Some(name)) => tagged(&name, text)
            .map_err(|message| Diagnostic::error(Code::Syntax, message).help("remove the tag"))?,
        _ => Data::Text(text),
    };
    match data {
        Data::Float(value) if !value.is_finite() => {
            Err(Diagnostic::error(Code::Syntax, "kubectl cannot send infinity or NaN")
                .help("write a finite number"))
        }
        data => Ok(data),
    }
}

/// The value of an unquoted scalar with no tag.
pub(crate) fn plain(text: Cow<'_, str>) -> Data<'_> {
    match &*text {
        "" | "~" | "null" | "Null" | "NULL" => Data::Null,
        "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" | "true" | "True" | "TRUE" => {
            Data::Bool(true)
        }
        "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF" | "false" | "False" | "FALSE" => {
            Data::Bool(false)
        }
        ".nan" | ".NaN" | ".NAN" => Data::Float(f64::NAN),
        ".inf" | ".Inf" | ".INF" | "+.inf" | "+.Inf" | "+.INF" => Data::Float(f64::INFINITY),
        "-.inf" | "-.Inf" | "-.INF" => Data::Float(f64::NEG_INFINITY),
        other => number(other).unwrap_or(Data::Text(text)),
    }
}

/// The value of a scalar tagged `!!name`. Quotes make no difference to it.
fn tagged<'a>(name: &str, text: Cow<'a, str>) -> Result<Data<'a>, String> {
    match (name, plain(text.clone())) {
        ("null", data @ Data::Null)
        | ("bool", data @ Data::Bool(_))
        | ("int", data @ Data::Int { .. })
        | ("float", data @ Data::Float(_)) => Ok(data),
        ("float", Data::Int { value, .. }) => Ok(Data::Float(value as f64)),
        ("timestamp", _) if is_timestamp(&text) => Ok(Data::Text(text)),
        ("binary", _) if let Ok(bytes) = BASE64_STANDARD.decode(text.replace(['\r', '\n'], "")) => {
            Ok(Data::Text(String::from_utf8_lossy(&bytes).into_owned().into()))
        }
        ("null" | "bool" | "int" | "float" | "timestamp" | "binary", _) => {
            Err(format!("{} cannot be read as !!{name}", quote(&text)))
        }
        _ => Ok(Data::Text(text)),
    }
}

/// The text of a float that is used as a key. kubectl narrows it to 32 bits, and gives it an
/// exponent from a million up and below 0.0001.
pub(super) fn float_key(value: f64) -> String {
    let value = value as f32;
    let scientific = format!("{value:e}");
    let parts = scientific
        .split_once('e')
        .and_then(|(digits, power)| Some((digits, power.parse::<i32>().ok()?)));
    match parts {
        Some((_, -4..6)) => value.to_string(),
        Some((digits, power)) => format!("{digits}e{power:+03}"),
        None => scientific.replace("inf", ".inf"),
    }
}

fn number(text: &str) -> Option<Data<'static>> {
    match text.as_bytes().first()? {
        // Go's own float syntax applies here, with underscores only between digits.
        b'.' => {
            let digit_at =
                |index: usize| text.as_bytes().get(index).is_some_and(u8::is_ascii_digit);
            let parted = text
                .match_indices('_')
                .all(|(index, _)| digit_at(index - 1) && digit_at(index + 1));
            parted.then(|| float(&text.replace('_', "")))?
        }
        b'0'..=b'9' | b'+' | b'-' => {
            let bare = text.replace('_', "");
            integer(&bare).or_else(|| float(&bare))
        }
        _ => None,
    }
}

fn integer(text: &str) -> Option<Data<'static>> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (radix, digits, bare_zero) = match unsigned.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &unsigned[2..], false),
        [b'0', b'o' | b'O', ..] => (8, &unsigned[2..], false),
        [b'0', b'b' | b'B', ..] => (2, &unsigned[2..], false),
        [b'0', _, ..] => (8, &unsigned[1..], true),
        _ => (10, unsigned, false),
    };
    // kubectl takes a sign after the prefix in one case only: `0b-101`.
    if digits.starts_with(['+', '-']) && !text.starts_with("0b") {
        return None;
    }
    let magnitude = i128::from_str_radix(digits, radix).ok()?;
    let value = if text.starts_with('-') { -magnitude } else { magnitude };
    match i64::try_from(value) {
        Ok(value) => Some(Data::Int { value, octal: bare_zero && magnitude > 7 }),
        Err(_) => u64::try_from(value)
            .ok()
            .filter(|_| text == unsigned)
            .map(|value| Data::Float(value as f64)),
    }
}

/// Rust's syntax for floats is YAML's, once `inf`, `nan` and overflow are left to be text.
fn float(text: &str) -> Option<Data<'static>> {
    text.parse().ok().filter(|value: &f64| value.is_finite()).map(Data::Float)
}

//! Quotes text for the commands that we print.

use std::ffi::OsStr;

/// `text` as one word of a POSIX shell, in characters that are safe to print.
pub fn word(text: impl AsRef<OsStr>) -> String {
    let text = text.as_ref();
    let printable = text.to_str().filter(|text| is_printable(text));
    if let Some(Ok(quoted)) = printable.map(shlex::try_quote) {
        return quoted.into();
    }
    let octal = |byte: &u8| match byte {
        b'a'..=b'z' | b'A'..=b'Z' | b'/' | b'.' | b'_' => char::from(*byte).to_string(),
        _ => format!("\\{byte:03o}"),
    };
    format!("\"$(printf '{}')\"", text.as_encoded_bytes().iter().map(octal).collect::<String>())
}

/// Unlike the escape of a single character, that of a string leaves a combining accent alone.
fn is_printable(text: &str) -> bool {
    !text.replace(['\\', '\'', '"'], " ").escape_debug().any(|c| c == '\\')
}

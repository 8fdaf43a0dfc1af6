//! Makes outside text safe for a terminal, a log line, a header or an annotation.

const QUOTED_CHARS: usize = 64;

/// `text` in double quotes, escaped and cut short.
pub fn quote(text: &str) -> String {
    format!("\"{}\"", shorten(text))
}

/// `text` with whatever is not printable escaped, cut after `limit` characters.
pub fn escape(text: &str, limit: usize) -> String {
    let mut out = String::new();
    for (count, c) in text.chars().enumerate() {
        if count == limit {
            out.push_str("...");
            break;
        }
        match c {
            '"' | '\'' | '\\' => out.push(c),
            _ => out.extend(c.escape_debug()),
        }
    }
    out
}

/// The path of `key` below `parent`.
pub(crate) fn join(parent: &str, key: &str) -> String {
    let dot = if parent.is_empty() { "" } else { "." };
    format!("{parent}{dot}{}", shorten(key))
}

fn shorten(text: &str) -> String {
    escape(text, QUOTED_CHARS)
}

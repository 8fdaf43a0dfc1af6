//! Kubernetes' syntax for names, label keys and label values.

use crate::report::{Code, Diagnostic, quote};

pub(crate) const MAX_NAME: usize = 253;
const MAX_LABEL: usize = 63;

/// `is_subdomain` for JSON Schema, which also needs `MAX_NAME`.
#[cfg(feature = "schema")]
pub(crate) const NAME_PATTERN: &str =
    r"^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$";

fn is_word(word: &[u8], edge: fn(&u8) -> bool, inner: &[u8]) -> bool {
    word.first().is_some_and(edge)
        && word.last().is_some_and(edge)
        && word.iter().all(|byte| edge(byte) || inner.contains(byte))
}

/// The form of most names.
pub fn is_subdomain(text: &str) -> bool {
    let edge = |byte: &u8| byte.is_ascii_lowercase() || byte.is_ascii_digit();
    text.len() <= MAX_NAME
        && text.as_bytes().split(|byte| *byte == b'.').all(|word| is_word(word, edge, b"-"))
}

#[cfg(feature = "files")]
pub(crate) fn is_label_value(text: &str) -> bool {
    text.is_empty()
        || text.len() <= MAX_LABEL && is_word(text.as_bytes(), u8::is_ascii_alphanumeric, b"-_.")
}

/// The form of label keys, annotation keys and finalizers: `name` or `example.com/name`.
#[cfg(feature = "files")]
pub(crate) fn is_qualified(text: &str) -> bool {
    let name = match text.split_once('/') {
        Some((prefix, _)) if !is_subdomain(prefix) => return false,
        Some((_, name)) => name,
        None => text,
    };
    !name.is_empty() && is_label_value(name)
}

/// The form of a namespace's name.
pub fn is_dns_label(text: &str) -> bool {
    text.len() <= MAX_LABEL && !text.as_bytes().contains(&b'.') && is_subdomain(text)
}

pub(crate) fn bad_name(text: &str) -> Diagnostic {
    Diagnostic::error(Code::InvalidValue, format!("{} is not a valid name", quote(text))).help(
        "use at most 253 lower-case letters, digits, '-' and '.', \
         with a letter or digit at each end and around each '.'",
    )
}

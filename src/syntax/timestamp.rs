//! Times, as Kubernetes reads them.

/// RFC 3339, as Go reads it: with an upper-case `T` and `Z`, and no leap second.
pub(crate) fn is_timestamp(text: &str) -> bool {
    let upper_case = text.as_bytes().get(10) == Some(&b'T') && !text.ends_with('z');
    upper_case
        && text.is_ascii()
        && text.get(17..19) != Some("60")
        && chrono::DateTime::parse_from_rfc3339(text).is_ok()
}

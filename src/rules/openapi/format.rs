//! The formats of text that we check. The API server knows a few more, which pass here.

use std::net::{IpAddr, Ipv4Addr};

use crate::syntax::timestamp::is_timestamp;

/// An example of `format`, if `text` is not in it.
pub(super) fn broken(format: &str, text: &str) -> Option<&'static str> {
    let (fits, example) = match format {
        "date-time" | "datetime" => (is_date_time(text), "2030-01-31T12:00:00Z"),
        "date" => (is_date(text), "2030-01-31"),
        "ipv4" => (address(text).is_some() && text.contains('.'), "192.0.2.1"),
        "ipv6" => (text.parse::<IpAddr>().is_ok() && text.contains(':'), "2001:db8::1"),
        "cidr" => (is_cidr(text), "192.0.2.0/24"),
        "uuid" => (is_uuid(text), "00000000-0000-4000-8000-000000000000"),
        "byte" => (is_base64(text), "aGVsbG8="),
        _ => return None,
    };
    (!fits).then_some(example)
}

/// Whether `text` is `shape`, in which a zero stands for any digit.
fn has_shape(text: &str, shape: &str) -> bool {
    let fits = |(byte, wanted): (u8, u8)| byte == wanted || wanted == b'0' && byte.is_ascii_digit();
    text.len() == shape.len() && text.bytes().zip(shape.bytes()).all(fits)
}

fn number(text: &str) -> Option<u8> {
    text.parse().ok().filter(|_| !text.starts_with('+'))
}

fn is_date(text: &str) -> bool {
    has_shape(text, "0000-00-00") && is_timestamp(&format!("{text}T00:00:00Z"))
}

/// Looser than a time in `metadata`: either case will do, and any two digits in an offset.
fn is_date_time(text: &str) -> bool {
    let text = text.to_ascii_lowercase();
    let mut parts = text.split('t');
    let (Some(date), Some(time)) = (parts.next(), parts.next()) else { return false };
    let Some((clock, rest)) = time.split_at_checked(8) else { return false };
    let offset = rest.split_at_checked(rest.len().saturating_sub(6));
    let offset = offset.filter(|(_, it)| has_shape(it, "+00:00") || has_shape(it, "-00:00"));
    let is_fraction = |text: &str| {
        let mut digits = text.chars().skip(1).peekable();
        text.is_empty() || digits.peek().is_some() && digits.all(|digit| digit.is_ascii_digit())
    };
    is_date(date)
        && has_shape(clock, "00:00:00")
        && clock.split(':').zip(["23", "59", "59"]).all(|(part, most)| part <= most)
        && rest.strip_suffix('z').or(offset.map(|(fraction, _)| fraction)).is_some_and(is_fraction)
}

/// Kubernetes allows leading zeros in IPv4, as Go once did.
fn address(text: &str) -> Option<IpAddr> {
    let octets = text.split('.').take(5).map(number).collect::<Option<Vec<_>>>();
    let octets = octets.and_then(|octets| <[u8; 4]>::try_from(octets).ok());
    octets.map(|octets| Ipv4Addr::from(octets).into()).or_else(|| text.parse().ok())
}

fn is_cidr(text: &str) -> bool {
    let parts = text.split_once('/').and_then(|(host, bits)| address(host).zip(number(bits)));
    parts.is_some_and(|(host, bits)| bits <= if host.is_ipv4() { 32 } else { 128 })
}

/// Each of its dashes is optional.
fn is_uuid(text: &str) -> bool {
    let rest = [8, 4, 4, 4, 12].into_iter().try_fold(text, |rest, length| {
        let rest = rest.strip_prefix('-').filter(|_| length != 8).unwrap_or(rest);
        let (group, rest) = rest.split_at_checked(length)?;
        group.bytes().all(|byte| byte.is_ascii_hexdigit()).then_some(rest)
    });
    rest == Some("")
}

fn is_base64(text: &str) -> bool {
    let body = text.strip_suffix("==").or(text.strip_suffix('=')).unwrap_or(text);
    !text.is_empty()
        && text.len().is_multiple_of(4)
        && body.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+/".contains(&byte))
}

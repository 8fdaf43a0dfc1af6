//! Durations in the syntax of Go's `time.ParseDuration`.

const UNITS: [(&str, u64); 8] = [
    ("ns", 1),
    ("us", 1_000),
    ("\u{b5}s", 1_000),
    ("\u{3bc}s", 1_000),
    ("ms", 1_000_000),
    ("s", NANOS_PER_SECOND),
    ("m", 60 * NANOS_PER_SECOND),
    ("h", 3_600 * NANOS_PER_SECOND),
];
pub(crate) const NANOS_PER_SECOND: u64 = 1_000_000_000;

/// Nanoseconds, or nothing if Go would refuse `text`.
pub fn parse(text: &str) -> Option<i64> {
    let negative = text.starts_with('-');
    let mut rest = text.strip_prefix(['-', '+']).unwrap_or(text);
    if rest == "0" {
        return Some(0);
    }
    let mut total = 0_i128;
    loop {
        let whole = take(&mut rest, |c| c.is_ascii_digit());
        let mut fraction = "";
        if let Some(after_point) = rest.strip_prefix('.') {
            rest = after_point;
            fraction = take(&mut rest, |c| c.is_ascii_digit());
        }
        let unit = take(&mut rest, |c| c != '.' && !c.is_ascii_digit());
        let (_, unit) = UNITS.into_iter().find(|(name, _)| *name == unit)?;
        let whole: u64 = match (whole, fraction) {
            ("", "") => return None,
            ("", _) => 0,
            _ => whole.parse().ok()?,
        };
        total += i128::from(whole.checked_mul(unit)?) + i128::from(part_of(unit, fraction));
        if rest.is_empty() {
            return i64::try_from(if negative { -total } else { total }).ok();
        }
    }
}

fn take<'a>(rest: &mut &'a str, wanted: fn(char) -> bool) -> &'a str {
    let (taken, after) = rest.split_at(rest.find(|c| !wanted(c)).unwrap_or(rest.len()));
    *rest = after;
    taken
}

/// Go keeps the digits that fit 63 bits, then scales in floating point. So must we, to agree with
/// it on the last nanosecond.
fn part_of(unit: u64, digits: &str) -> u64 {
    let (mut numerator, mut denominator) = (0_u64, 1.0_f64);
    for digit in digits.bytes() {
        match numerator.saturating_mul(10).saturating_add(u64::from(digit - b'0')) {
            next if next <= 1 << 63 => (numerator, denominator) = (next, denominator * 10.0),
            _ => break,
        }
    }
    (numerator as f64 * (unit as f64 / denominator)) as u64
}

//! Finds what a misspelt word was meant to be.

/// Longer text is no typo of any of our keys, and comparing it would only cost time.
const MAX_COMPARED: usize = 64;

/// Lower-case letters and digits only, so that `snake_case` and stray marks compare equal.
pub(crate) fn fold(text: &str) -> Vec<u8> {
    let letters = text.bytes().filter(u8::is_ascii_alphanumeric);
    letters.take(MAX_COMPARED).map(|byte| byte.to_ascii_lowercase()).collect()
}

/// How many edits turn `typed` into `known`, if that is few enough for a typo.
pub(crate) fn typos(typed: &str, known: &str) -> Option<usize> {
    let (typed, known) = (fold(typed), fold(known));
    let distance = strsim::generic_levenshtein(&typed, &known);
    // Two edits cover swapped letters, which is the usual typo in a short word.
    let allowed = if known.len() == typed.len() { 2 } else { 1 }.max(known.len() / 3);
    (distance <= allowed && distance < known.len()).then_some(distance)
}

/// The fix for an unknown key beside the `known` ones.
pub(crate) fn among(typed: &str, known: &[&str]) -> String {
    let near = known.iter().filter_map(|name| Some((typos(typed, name)?, name)));
    match near.min_by_key(|(distance, _)| *distance) {
        Some((_, name)) => format!("write {name}"),
        None => format!("remove it, or use one of {}", known.join(", ")),
    }
}

/// Whether `typed` differs from a key in seconds by its unit, as `PeriodMSeconds` does.
pub(crate) fn names_another_unit(typed: &str, known: &str) -> bool {
    if !known.ends_with("Seconds") {
        return false;
    }
    // The micro sign is no ASCII letter, so folding would drop it.
    let has_micro =
        typed.as_bytes().windows(2).any(|pair| matches!(pair, [0xc2, 0xb5] | [0xce, 0xbc]));
    let letters = fold(typed);
    let Some(at) = letters.windows(3).rposition(|word| word == b"sec") else { return has_micro };
    let (before, after) = letters.split_at(at);
    let prefixes: [&[u8]; 4] = [b"mi", b"ms", b"ns", b"us"];
    has_micro
        || before.last().is_some_and(|letter| b"mnukcp".contains(letter))
            && !before.ends_with(b"in")
        || prefixes.iter().any(|prefix| before.ends_with(prefix))
        || after.strip_prefix(b"seconds").is_some_and(|rest| !matches!(rest, [] | [b's']))
}

/// The one known word that `typed` is a plain typo of: at most two edits, apart from case and marks.
pub(crate) fn certainly<'k>(typed: &str, known: &[&'k str]) -> Option<&'k str> {
    let mut near = known.iter().filter(|name| typos(typed, name).is_some_and(|edits| edits <= 2));
    near.next().filter(|_| near.next().is_none()).copied()
}

//! Diagnostics as they travel through the API server: one denial, or a few warnings.

use super::code::Code;
use super::diagnostic::Diagnostic;

/// For a denial, and for all warnings together. Beyond it the API server cuts warnings short.
const MAX_BYTES: usize = 4096;
/// Room for the count of those left out.
const TAIL_BYTES: usize = 48;
const SEPARATOR: &str = "; ";

/// The first of `diagnostics` as text, for as long as they fit 4 KiB, and a count of the rest.
fn fitting(diagnostics: &[Diagnostic]) -> (Vec<String>, usize) {
    let mut bytes = TAIL_BYTES;
    let texts = diagnostics.iter().map(ToString::to_string).take_while(|text| {
        bytes += text.len() + SEPARATOR.len();
        bytes <= MAX_BYTES
    });
    let texts: Vec<_> = texts.collect();
    let rest = diagnostics.len() - texts.len();
    (texts, rest)
}

/// As many of `faults` as fit one line of 4 KiB, and a count of the rest.
pub fn summary(faults: &[Diagnostic]) -> String {
    let (mut texts, rest) = fitting(faults);
    texts.extend((rest > 0).then(|| format!("and {rest} more")));
    texts.join(SEPARATOR)
}

/// As many warnings as fit 4 KiB. Restarts come first, and unknown fields, which can flood, last.
pub(crate) fn warnings(found: Vec<Diagnostic>) -> Vec<String> {
    let mut ranks = [Vec::new(), Vec::new(), Vec::new()];
    for warning in found {
        let rank = match warning.code {
            Code::RestartRequired => 0,
            Code::UnknownField => 2,
            _ => 1,
        };
        ranks[rank].push(warning);
    }
    let ordered: Vec<_> = ranks.into_iter().flatten().collect();
    let (mut texts, rest) = fitting(&ordered);
    texts.extend((rest > 0).then(|| format!("[{}] and {rest} more", Code::UnknownField)));
    texts
}

/// The code of each fault in a denial or a warning, with the word after it, which is its path if it
/// has one. That form is part of the protocol: the API server carries nothing from a policy but text.
pub fn faults_in(message: &str) -> Vec<(Code, &str)> {
    let faults = message.split('[').skip(1).filter_map(|part| {
        let (name, rest) = part.split_once("] ")?;
        let (code, _) = Code::ALL.iter().find(|(code, _)| code.as_str() == name)?;
        Some((*code, rest.split([':', ' ']).next()?))
    });
    faults.collect()
}

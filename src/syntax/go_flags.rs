//! The syntax of Go's `flag` package.

/// A word of the form `-name`, `--name` or `--name=value`.
#[derive(Debug)]
pub struct GoFlag<'a> {
    /// Without dashes.
    pub name: &'a str,
    /// What follows `=`.
    pub value: Option<&'a str>,
}

impl<'a> GoFlag<'a> {
    pub(crate) fn read(word: &'a str) -> Option<Self> {
        let body = word.strip_prefix("--").or(word.strip_prefix('-'))?;
        Some(match body.split_once('=') {
            Some((name, value)) => Self { name, value: Some(value) },
            None => Self { name: body, value: None },
        })
    }
}

fn before_terminator<S: AsRef<str>>(args: &[S]) -> impl Iterator<Item = (usize, GoFlag<'_>)> {
    let words = args.iter().map(AsRef::as_ref).take_while(|word| *word != "--");
    words.enumerate().filter_map(|(index, word)| Some((index, GoFlag::read(word)?)))
}

/// Whether a Go program would print its usage.
pub fn asks_for_help<S: AsRef<str>>(args: &[S]) -> bool {
    before_terminator(args).any(|(_, flag)| matches!(flag.name, "h" | "help"))
}

/// The last value of the string flag `name`.
pub fn go_flag<'a, S: AsRef<str>>(args: &'a [S], name: &str) -> Option<&'a str> {
    let (index, flag) = before_terminator(args).filter(|(_, flag)| flag.name == name).last()?;
    flag.value.or(args.get(index + 1).map(AsRef::as_ref))
}

pub(crate) fn parse_bool(text: &str) -> Option<bool> {
    match text {
        "1" | "t" | "T" | "true" | "True" | "TRUE" => Some(true),
        "0" | "f" | "F" | "false" | "False" | "FALSE" => Some(false),
        _ => None,
    }
}

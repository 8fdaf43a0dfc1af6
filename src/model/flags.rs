//! Reads a workload's command line as Go's `flag` package does.
//!
//! We know only our own flags. Others may take a value, so a bare word is skipped where Go would
//! stop; `--` ends the flags for both.

use std::ops::Range;
use std::time::Duration;

use super::field::Field;
use super::resource::FIELDS;
use super::value::Value;
use crate::report::{Code, Diagnostic, Span, quote};
use crate::syntax::duration;
use crate::syntax::go_flags::{GoFlag, parse_bool};

/// Faults kept of each kind. One is enough to stop a pod.
const MAX_FAULTS: usize = 100;

/// The flags in a command line that set our fields. The span of each fault counts words.
#[derive(Debug, Default)]
pub struct Flags {
    /// Each use, in order, with the words that it takes up.
    pub uses: Vec<(&'static Field, Range<usize>)>,
    /// `--switch false`, which Go reads as true without complaint.
    pub misread: Vec<Diagnostic>,
    /// Values that Go refuses, or that no workload can run with.
    pub invalid: Vec<Diagnostic>,
    values: Vec<(&'static Field, Result<Value, Diagnostic>)>,
}

impl Flags {
    /// Reads `args`, which do not include the program's name.
    pub fn read<S: AsRef<str>>(args: &[S]) -> Self {
        let mut flags = Self::default();
        let mut index = 0;
        while let Some(word) = args.get(index).map(AsRef::as_ref).filter(|word| *word != "--") {
            let start = index;
            index += 1;
            let Some(flag) = GoFlag::read(word) else { continue };
            let Some(field) = FIELDS.iter().find(|field| field.flag == flag.name) else { continue };
            let (next, at) = (args.get(index).map(AsRef::as_ref), Span::new(start, index));
            match (flag.value, next) {
                (Some(text), _) => flags.set(field, text, at),
                (None, Some(text)) if field.is_period() => {
                    index += 1;
                    flags.set(field, text, Span::new(start, index));
                }
                (None, None) if field.is_period() => {
                    flags.invalid.push(bad(field, "needs a value").at(at))
                }
                // Go takes any word that is no flag, even an empty one, for the end of the flags.
                (None, Some(word)) if !word.starts_with('-') || word == "-" => {
                    index += 1;
                    if flags.misread.len() < MAX_FAULTS {
                        flags.misread.push(stray_word(field, word).at(Span::new(start, index)));
                    }
                }
                (None, _) => flags.set(field, "true", at),
            }
            flags.uses.push((field, start..index));
        }
        // Go accepts a duration of zero, so only the value that wins has to be above it.
        flags.invalid.extend(flags.values.iter().filter_map(|(_, value)| value.clone().err()));
        flags
    }

    /// The flags, if none is at fault.
    pub fn checked(self) -> Result<Self, Vec<Diagnostic>> {
        let faults = [&self.misread[..], &self.invalid[..]].concat();
        if faults.is_empty() { Ok(self) } else { Err(faults) }
    }

    /// The value that wins for `field`, if it has a valid one.
    pub fn value(&self, field: &Field) -> Option<Value> {
        self.values.iter().find(|(own, _)| own.name == field.name)?.1.as_ref().ok().copied()
    }

    /// The words that `fault` is about.
    pub(crate) fn words_of(&self, fault: &Diagnostic) -> Option<Range<usize>> {
        let own = self.uses.iter().find(|(_, at)| Span::new(at.start, at.end) == fault.span);
        own.map(|(_, at)| at.clone())
    }

    fn set(&mut self, field: &'static Field, text: &str, at: Span) {
        let parsed = match field.default_value() {
            Value::Bool(_) => parse_bool(text).map(|value| Ok(Value::Bool(value))),
            Value::Duration(_) => duration::parse(text).map(|nanos| match u64::try_from(nanos) {
                Ok(nanos @ 1..) => Ok(Value::Duration(Duration::from_nanos(nanos))),
                _ => Err(Diagnostic {
                    code: Code::OutOfRange,
                    ..bad(field, &format!("must be above zero, not {}", quote(text))).at(at)
                }),
            }),
        };
        self.values.retain(|(own, _)| own.name != field.name);
        match parsed {
            Some(value) => self.values.push((field, value)),
            None if self.invalid.len() >= MAX_FAULTS => {}
            None => self.invalid.push(bad(field, &format!("cannot be {}", quote(text))).at(at)),
        }
    }
}

fn bad(field: &Field, what: &str) -> Diagnostic {
    let flag = field.flag;
    let help = match field.default_value() {
        Value::Bool(_) => format!("write --{flag}=true or --{flag}=false"),
        Value::Duration(_) => {
            format!("write a number with a unit, such as --{flag}=90s or --{flag}=1h30m")
        }
    };
    Diagnostic::error(Code::InvalidFlag, format!("--{flag} {what}")).path(field.path()).help(help)
}

fn stray_word(field: &Field, word: &str) -> Diagnostic {
    let cause = "Go would read true, and ignore every later flag";
    let fault = bad(field, &format!("is followed by the separate word {}: {cause}", quote(word)));
    let meant = match &*word.to_ascii_lowercase() {
        "y" | "yes" | "on" => Some(true),
        "n" | "no" | "off" => Some(false),
        other => parse_bool(other),
    };
    match meant {
        Some(meant) => fault.help(format!("write --{}={meant}", field.flag)),
        None => fault,
    }
}

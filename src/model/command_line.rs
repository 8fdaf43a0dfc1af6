//! The command line of the container that runs bootc-operator's own program.

use std::ops::Range;

use super::field::{Component, Field};
use super::flags::Flags;
use super::resource::COMPONENTS;
use super::variables;
use crate::report::{Code, Diagnostic, Span};
use crate::syntax::go_flags::go_flag;

/// A container's `command`, then its `args`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CommandLine {
    /// Whose program it starts.
    pub component: &'static Component,
    /// Every word, with those of `bootc-config exec` if that stands first.
    pub words: Vec<String>,
}

impl CommandLine {
    /// The operator's own among a pod's containers, each given as its name and its words, and its
    /// position. The others are sidecars, whose flags are not ours.
    pub fn among(
        component: &'static Component,
        mut containers: Vec<(&str, Vec<String>)>,
    ) -> Option<(usize, Self)> {
        let likeness = |(name, words): &(&str, Vec<String>)| match words.first() {
            _ if exec_length(words) > 0 => 0,
            _ if *name == component.container => 1,
            Some(program) if program.ends_with(component.container) => 2,
            _ => 3,
        };
        let index = (0..containers.len()).min_by_key(|index| likeness(&containers[*index]))?;
        Some((index, Self { component, words: containers.swap_remove(index).1 }))
    }

    /// Expands each `$(NAME)` as the kubelet will. `env` is the container's, in order, with no
    /// value where that comes from elsewhere. A reference to such a variable stays as it is.
    pub fn expand(&mut self, env: &[(&str, Option<&str>)]) {
        variables::expand(&mut self.words, env);
    }

    /// Where the program's own words begin: after `exec`, or another wrapper such as `tini --`.
    pub fn program_start(&self) -> usize {
        let is_program = |word: &String| word.ends_with(self.component.container);
        let start = exec_length(&self.words);
        let rest = &self.words[start..];
        let length = wrapper_length(rest);
        let is_wrapped =
            !rest.first().is_some_and(is_program) && rest.get(length).is_some_and(is_program);
        if is_wrapped { start + length } else { start }
    }

    /// Whether `exec` stands before the program, and loads from the cluster.
    pub fn has_exec(&self) -> bool {
        exec_length(&self.words) > 0 && !self.reads_a_file()
    }

    /// Whether `exec` loads a file in place of the cluster.
    pub fn reads_a_file(&self) -> bool {
        let own = &self.words[..exec_length(&self.words)];
        ["file", "f"].iter().any(|flag| go_flag(own, flag).is_some())
    }

    /// The program's flags. Their positions count from [`Self::program_start`].
    pub fn flags(&self) -> Flags {
        Flags::read(self.program_words())
    }

    fn program_words(&self) -> &[String] {
        &self.words[self.program_start()..]
    }

    /// The words that Go reads, if it stops early, at a misread flag.
    pub(crate) fn cut_at_misread(&self) -> Option<Self> {
        let flags = self.flags();
        let end = self.program_start() + flags.words_of(flags.misread.first()?)?.end;
        Some(Self { component: self.component, words: self.words[..end].to_vec() })
    }

    /// The fields whose flag holds a `$(NAME)`, which only the kubelet can expand.
    pub fn variables(&self, flags: &Flags) -> Vec<&'static Field> {
        let words = self.program_words();
        let uses = flags.uses.iter().filter(|(_, at)| has_variable(&words[at.clone()]));
        uses.map(|(field, _)| *field).collect()
    }

    /// The first words that may give `field` a value which cannot be read here: a variable, or the
    /// flag within a shell's script.
    pub(crate) fn unreadable(&self, flags: &Flags, field: &Field) -> Option<Range<usize>> {
        let words = self.program_words();
        let last = flags.uses.iter().rfind(|(own, _)| *own == field).map(|(_, at)| at.clone());
        if last.clone().is_some_and(|at| has_variable(&words[at])) {
            return last;
        }
        let may_set = |word: &String| {
            let name = word.as_bytes().split(|byte| *byte == b'=').next().unwrap_or_default();
            holds(name, "$(") || holds(word.as_bytes(), field.flag)
        };
        let from = last.map_or(0, |at| at.end);
        let index = from + words[from..].iter().position(may_set)?;
        Some(index..index + 1)
    }

    /// The faults of flags that would keep a pod from starting, or mislead it.
    pub fn broken_flags(&self) -> Vec<Diagnostic> {
        let (flags, words) = (self.flags(), self.program_words());
        let is_certain = |fault: &&Diagnostic| {
            self.component.fields().any(|field| field.path() == fault.path)
                && flags.words_of(fault).is_some_and(|at| !has_variable(&words[at]))
        };
        let mut faults = flags.misread.clone();
        faults.extend(flags.invalid.iter().filter(is_certain).cloned());
        let foreign = flags.uses.iter().find(|(field, _)| field.section != self.component.key);
        faults.extend(foreign.map(|(field, at)| {
            let (flag, owner, own) = (field.flag, field.section, self.component.key);
            let message = format!("the {own} has no --{flag}, so it would not start");
            Diagnostic::error(Code::InvalidFlag, message)
                .path(field.path())
                .help(format!("move it to the {owner}"))
                .at(Span::new(at.start, at.end))
        }));
        faults
    }
}

fn holds(text: &[u8], part: &str) -> bool {
    text.windows(part.len()).any(|window| window == part.as_bytes())
}

fn has_variable(words: &[String]) -> bool {
    words.iter().any(|word| holds(word.as_bytes(), "$("))
}

/// The number of words up to and with the first `--`, or 0 if they cannot be a wrapper's. Words
/// that hold one of our flags are the program's, so that nothing can hide it.
fn wrapper_length(words: &[String]) -> usize {
    let end = words.iter().position(|word| word == "--");
    end.filter(|end| Flags::read(&words[..*end]).uses.is_empty()).map_or(0, |end| end + 1)
}

/// The number of words that `bootc-config exec ... --` takes up, or 0 if they do not begin so.
fn exec_length(words: &[String]) -> usize {
    let length = wrapper_length(words);
    let has = |wanted: &str| words[..length].iter().any(|word| word == wanted);
    if has("exec") && COMPONENTS.iter().any(|component| has(component.key)) { length } else { 0 }
}

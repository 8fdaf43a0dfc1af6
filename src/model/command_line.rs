//! The command line of the container that runs bootc-operator's own program.

use super::field::{Component, Field};
use super::flags::Flags;
use super::resource::COMPONENTS;
use crate::report::Diagnostic;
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

    /// Where the program's own words begin.
    pub fn program_start(&self) -> usize {
        exec_length(&self.words)
    }

    /// Whether `exec` stands before the program, and loads from the cluster.
    pub fn has_exec(&self) -> bool {
        self.program_start() > 0 && !self.reads_a_file()
    }

    /// Whether `exec` loads a file in place of the cluster.
    pub fn reads_a_file(&self) -> bool {
        let own = &self.words[..self.program_start()];
        ["file", "f"].iter().any(|flag| go_flag(own, flag).is_some())
    }

    /// The program's flags. Their positions count from [`Self::program_start`].
    pub fn flags(&self) -> Flags {
        Flags::read(&self.words[self.program_start()..])
    }

    /// The fields whose flag holds a `$(NAME)`, which only the kubelet can expand.
    pub fn variables(&self, flags: &Flags) -> Vec<&'static Field> {
        let words = &self.words[self.program_start()..];
        let is_variable = |word: &String| word.as_bytes().windows(2).any(|pair| pair == b"$(");
        let uses = flags.uses.iter().filter(|(_, at)| words[at.clone()].iter().any(is_variable));
        uses.map(|(field, _)| *field).collect()
    }

    /// The faults of flags that would keep a pod from starting, or mislead it.
    pub fn broken_flags(&self) -> Vec<Diagnostic> {
        let flags = self.flags();
        let variables = self.variables(&flags);
        let is_certain = |fault: &Diagnostic| {
            let mut fields = self.component.fields();
            fields.any(|field| field.path() == fault.path && !variables.contains(&field))
        };
        flags.misread.into_iter().chain(flags.invalid.into_iter().filter(is_certain)).collect()
    }
}

/// The number of words that `bootc-config exec ... --` takes up, or 0 if they do not begin so.
fn exec_length(words: &[String]) -> usize {
    let Some(end) = words.iter().position(|word| word == "--") else { return 0 };
    let has = |wanted: &str| words[..end].iter().any(|word| word == wanted);
    if has("exec") && COMPONENTS.iter().any(|component| has(component.key)) { end + 1 } else { 0 }
}

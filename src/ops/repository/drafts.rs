//! The files that a check read, with the fixes made so far.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::files::{Files, STDIN};
use crate::ops::check::fix::fixed;
use crate::ops::check::pass::{Input, Role};
use crate::report::Diagnostic;

/// A change to one file.
#[derive(Debug)]
pub struct Rewrite {
    /// Its real path.
    pub path: PathBuf,
    /// Its name in the report.
    pub name: String,
    /// The bytes that were checked.
    pub old: Vec<u8>,
    /// The same with the fixes.
    pub new: Vec<u8>,
}

/// Makes a change, or says why the file is as it was.
pub type Save<'s> = &'s mut dyn FnMut(&Rewrite) -> Result<(), Diagnostic>;

pub(super) struct Drafts<'f> {
    pub(super) files: &'f dyn Files,
    /// Without fixing, nothing need be remembered.
    is_fixing: bool,
    by_path: BTreeMap<PathBuf, Rewrite>,
    /// Why each of these could not be changed.
    pub(super) refused: BTreeMap<PathBuf, Diagnostic>,
}

impl<'f> Drafts<'f> {
    pub(super) fn new(files: &'f dyn Files, is_fixing: bool) -> Self {
        Self { files, is_fixing, by_path: BTreeMap::new(), refused: BTreeMap::new() }
    }

    /// What was read from `path`, as fixed so far.
    pub(super) fn input(
        &mut self,
        path: PathBuf,
        name: String,
        stored: Vec<u8>,
        role: Role,
    ) -> Input {
        let contents = match self.is_fixing.then(|| self.files.real(&path)).flatten() {
            Some(real) => {
                let first = |path: &PathBuf| Rewrite {
                    path: path.clone(),
                    name: name.clone(),
                    new: stored.clone(),
                    old: stored,
                };
                self.by_path.entry(real).or_insert_with_key(first).new.clone()
            }
            None => stored,
        };
        Input { name, path: Some(path).filter(|path| path != STDIN), contents, role }
    }

    /// Saves the replacements that `diagnostics` carry, and returns those that were made.
    pub(super) fn fix(&mut self, diagnostics: &[Diagnostic], save: Save<'_>) -> Vec<Diagnostic> {
        let mut by_path = BTreeMap::<_, Vec<_>>::new();
        for diagnostic in diagnostics {
            let at = diagnostic.location.as_ref().filter(|at| at.replacement.is_some());
            if let Some(real) = at.and_then(|at| self.files.real(at.path.as_ref()?)) {
                by_path.entry(real).or_default().push(diagnostic);
            }
        }
        let mut mended = Vec::new();
        for (path, faults) in by_path {
            let Some(draft) =
                self.by_path.get_mut(&path).filter(|_| !self.refused.contains_key(&path))
            else {
                continue;
            };
            let (old, new) = (draft.new.clone(), fixed(&draft.new, faults.iter().copied()));
            let step = Rewrite { path, name: draft.name.clone(), old, new };
            match save(&step) {
                Ok(()) => {
                    draft.new = step.new;
                    mended.extend(faults.into_iter().cloned());
                }
                Err(fault) => _ = self.refused.insert(step.path, fault),
            }
        }
        mended
    }

    /// Each changed file, from what it was at first to what it is now.
    pub(super) fn into_rewrites(self) -> Vec<Rewrite> {
        self.by_path.into_values().filter(|draft| draft.old != draft.new).collect()
    }
}

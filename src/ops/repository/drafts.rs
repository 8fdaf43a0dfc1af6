//! The files that a check read, with the fixes made so far.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use super::files::Files;
use crate::ops::check::fix::fixed;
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
    /// One file may have several names in a report.
    paths: HashMap<String, PathBuf>,
}

impl<'f> Drafts<'f> {
    pub(super) fn new(files: &'f dyn Files, is_fixing: bool) -> Self {
        Self { files, is_fixing, by_path: BTreeMap::new(), paths: HashMap::new() }
    }

    /// What was read from `path`, as fixed so far.
    pub(super) fn current(&mut self, path: &Path, name: &str, stored: Vec<u8>) -> Vec<u8> {
        let Some(real) = self.is_fixing.then(|| self.files.real(path)).flatten() else {
            return stored;
        };
        self.paths.insert(name.into(), real.clone());
        let first =
            || Rewrite { path: real.clone(), name: name.into(), new: stored.clone(), old: stored };
        self.by_path.entry(real.clone()).or_insert_with(first).new.clone()
    }

    /// Saves the replacements that `diagnostics` carry, and returns those diagnostics.
    pub(super) fn fix(
        &mut self,
        diagnostics: &[Diagnostic],
        save: Save<'_>,
    ) -> Result<Vec<Diagnostic>, Diagnostic> {
        let mut by_path = BTreeMap::<_, Vec<_>>::new();
        for diagnostic in diagnostics {
            let at = diagnostic.location.as_ref().filter(|at| at.replacement.is_some());
            if let Some(path) = at.and_then(|at| self.paths.get(&at.file)) {
                by_path.entry(path).or_default().push(diagnostic);
            }
        }
        for (path, faults) in &by_path {
            let Some(draft) = self.by_path.get_mut(*path) else { continue };
            let (old, new) = (draft.new.clone(), fixed(&draft.new, faults.iter().copied()));
            let step = Rewrite { path: draft.path.clone(), name: draft.name.clone(), old, new };
            save(&step)?;
            draft.new = step.new;
        }
        Ok(by_path.into_values().flatten().cloned().collect())
    }

    /// Each changed file, from what it was at first to what it is now.
    pub(super) fn into_rewrites(self) -> Vec<Rewrite> {
        self.by_path.into_values().filter(|draft| draft.old != draft.new).collect()
    }
}

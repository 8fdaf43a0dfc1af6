//! Applies the certain fixes to files, or shows them as a diff.

use std::collections::{BTreeMap, HashMap};
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, fchown};
use std::path::{Path, PathBuf};

use bootc_config::Diagnostic;
use bootc_config::internal::check::{fixed, text_of};
use bootc_config::internal::text::escape;

use crate::read::input;
use crate::snapshot::Faults;

struct Draft {
    name: String,
    /// What is on disk, as far as we know.
    stored: Vec<u8>,
    text: Vec<u8>,
}

/// The files that a check read, with the fixes made so far.
pub struct Drafts {
    /// Without fixing, nothing need be remembered.
    is_on: bool,
    by_path: BTreeMap<PathBuf, Draft>,
    /// One file may have several names in a report.
    paths: HashMap<String, PathBuf>,
}

impl Drafts {
    pub fn new(is_on: bool) -> Self {
        Self { is_on, by_path: BTreeMap::new(), paths: HashMap::new() }
    }

    /// The name and contents of a file, as fixed so far.
    pub fn read(&mut self, path: &Path) -> Result<(String, Vec<u8>), Faults> {
        let (name, stored) = input::read(path)?;
        let Some(real) = self.is_on.then(|| path.canonicalize().ok()).flatten() else {
            return Ok((name, stored));
        };
        self.paths.insert(name.clone(), real.clone());
        let draft = self.by_path.entry(real).or_insert_with(|| Draft {
            name: name.clone(),
            text: stored.clone(),
            stored,
        });
        Ok((name, draft.text.clone()))
    }

    /// Makes the replacements that `diagnostics` carry, and returns those diagnostics.
    pub fn fix(&mut self, diagnostics: &[Diagnostic]) -> Faults {
        let mut by_path = BTreeMap::<_, Vec<_>>::new();
        for diagnostic in diagnostics {
            let at = diagnostic.location.as_ref().filter(|at| at.replacement.is_some());
            if let Some(path) = at.and_then(|at| self.paths.get(&at.file)) {
                by_path.entry(path).or_default().push(diagnostic);
            }
        }
        for (path, diagnostics) in &by_path {
            if let Some(draft) = self.by_path.get_mut(*path) {
                draft.text = fixed(&draft.text, diagnostics.iter().copied());
            }
        }
        by_path.into_values().flatten().cloned().collect()
    }

    pub fn save(&mut self) -> Result<(), Faults> {
        for (path, draft) in self.by_path.iter_mut().filter(|(_, draft)| draft.text != draft.stored)
        {
            replace(path, &draft.stored, &draft.text).map_err(|error| {
                let message = format!("cannot fix \"{}\": {error}", escape(&draft.name, 1024));
                vec![
                    Diagnostic::error(bootc_config::Code::Io, message)
                        .help("it is as it was; check its permissions and those of its folder"),
                ]
            })?;
            draft.stored.clone_from(&draft.text);
        }
        Ok(())
    }

    /// What `save` would do, as a unified diff.
    pub fn diff(&self) -> String {
        let diff = |draft: &Draft| {
            let (name, old, new) = (
                escape(draft.name.trim_start_matches("./"), 1024),
                text_of(&draft.stored),
                text_of(&draft.text),
            );
            let diff = similar::TextDiff::from_lines(&old, &new);
            diff.unified_diff().header(&format!("a/{name}"), &format!("b/{name}")).to_string()
        };
        let text: String =
            self.by_path.values().filter(|draft| draft.text != draft.stored).map(diff).collect();
        text.replace(|c: char| c.is_control() && !"\t\r\n".contains(c), "\u{fffd}")
    }
}

/// By a rename, so that the file is at every moment either the old or the new.
fn replace(path: &Path, old: &[u8], new: &[u8]) -> io::Result<()> {
    let metadata = path.metadata()?;
    if !metadata.is_file() || metadata.permissions().readonly() {
        return Err(io::Error::other("it is read-only, or no regular file"));
    }
    let mut next = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path))?;
    next.write_all(new)?;
    fchown(next.as_file(), Some(metadata.uid()), Some(metadata.gid()))?;
    next.as_file().set_permissions(metadata.permissions())?;
    next.as_file().sync_all()?;
    if std::fs::read(path)? != old {
        return Err(io::Error::other("it changed while it was being checked"));
    }
    next.persist(path)?;
    Ok(())
}

//! A folder in memory, for the targets that check a repository.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use bootc_config::internal::check::{EntryKind, Files, Fixing, Outcome, Rendering, Request};
use bootc_config::{Code, Diagnostic};

pub const CONFIG: &[u8] =
    b"apiVersion: node.bootc.dev/v1alpha1\nkind: BootcOperatorConfig\nmetadata: {name: a}\nspec: {}\n";

/// Each path starts with `repo`.
pub struct Folder(pub BTreeMap<PathBuf, Vec<u8>>);

impl Folder {
    pub fn new<const N: usize>(files: [(&str, &[u8]); N]) -> Self {
        Self(files.map(|(name, contents)| (Path::new("repo").join(name), contents.into())).into())
    }

    /// Also asserts that no diagnostic can break a terminal.
    pub fn check(&self, fixing: Fixing<'_>) -> Result<Outcome, Vec<Diagnostic>> {
        let result = Request { paths: vec!["repo".into()], ..Request::default() }.run(self, fixing);
        for found in result.as_ref().map_or_else(|faults| faults, |it| &it.report.diagnostics) {
            let (excerpt, marked) = found.location.clone().map(|at| at.excerpt).unwrap_or_default();
            assert!(!format!("{found}{excerpt}").contains(char::is_control));
            assert!(excerpt.get(marked).is_some());
        }
        result
    }
}

impl Files for Folder {
    fn is_file(&self, path: &Path) -> bool {
        self.0.contains_key(path)
    }

    fn is_folder(&self, path: &Path) -> bool {
        !self.is_file(path) && self.real(path).is_some()
    }

    fn is_excluded(&self, _: &Path) -> bool {
        false
    }

    fn real(&self, path: &Path) -> Option<PathBuf> {
        self.0.keys().any(|file| file.starts_with(path)).then(|| path.components().collect())
    }

    fn walk(
        &self,
        folder: &Path,
        is_wanted: fn(&Path) -> bool,
        _: &mut Vec<Diagnostic>,
    ) -> Vec<(PathBuf, EntryKind)> {
        let paths = self.0.keys().filter(|path| path.starts_with(folder) && is_wanted(path));
        paths.map(|path| (path.clone(), EntryKind::File)).collect()
    }

    fn read(&self, path: &Path) -> Result<(String, Vec<u8>), Vec<Diagnostic>> {
        let contents =
            self.0.get(path).ok_or_else(|| vec![Diagnostic::error(Code::Io, "no such file")])?;
        Ok((path.display().to_string(), contents.clone()))
    }

    fn sift(
        &self,
        path: &Path,
        is_wanted: fn(&[u8]) -> bool,
        buffer: &mut Vec<u8>,
    ) -> Result<bool, Vec<Diagnostic>> {
        *buffer = self.read(path)?.1;
        Ok(is_wanted(buffer))
    }

    fn render(&self, _: &Path, _: Rendering) -> Result<Vec<u8>, Diagnostic> {
        Ok(CONFIG.into())
    }
}

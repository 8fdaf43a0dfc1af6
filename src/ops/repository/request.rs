//! What the user asks of a check.

use std::path::PathBuf;

use super::files::{Files, STDIN};
use crate::ops::check::Options;
use crate::ops::settings_file::Limits;
use crate::report::{Code, Diagnostic};
use crate::rules::crd::Crd;

/// The arguments of `bootc-config check`.
#[derive(Clone, Debug, Default)]
pub struct Request {
    /// Files, folders or standard input.
    pub paths: Vec<PathBuf>,
    /// Folders to render, each a cluster of its own.
    pub kustomize: Vec<PathBuf>,
    /// Each of `paths` is a cluster of its own.
    pub each: bool,
    /// Named files count only if they are ours, like those in a folder.
    pub only_ours: bool,
    /// A file of policy settings.
    pub settings: Option<PathBuf>,
    /// A file that holds the CRD.
    pub crd: Option<PathBuf>,
    /// Whether the lack of a configuration is an error.
    pub require_config: bool,
    /// Whether a warning makes the verdict invalid.
    pub deny_warnings: bool,
}

impl Request {
    /// Whether the manifests come from standard input.
    pub fn reads_stdin(&self) -> bool {
        self.paths.iter().any(|path| path == STDIN)
    }

    pub(super) fn options(&self, files: &dyn Files) -> Result<Options, Vec<Diagnostic>> {
        let others = self.settings.iter().chain(&self.crd).filter(|path| *path == STDIN);
        if usize::from(self.reads_stdin()) + others.count() > 1 {
            let fault = Diagnostic::error(Code::Io, "standard input cannot be read twice");
            return Err(vec![fault.help("put the settings or the CRD in a file")]);
        }
        Ok(Options {
            limits: parsed(files, self.settings.as_ref(), Limits::from_file)?,
            crd: parsed(files, self.crd.as_ref(), Crd::from_file)?,
            require_config: self.require_config,
        })
    }
}

fn parsed<T>(
    files: &dyn Files,
    path: Option<&PathBuf>,
    parse: fn(&str, &[u8]) -> Result<T, Vec<Diagnostic>>,
) -> Result<Option<T>, Vec<Diagnostic>> {
    path.map(|path| files.read(path).and_then(|(name, text)| parse(&name, &text))).transpose()
}

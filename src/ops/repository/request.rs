//! What the user asks of a check.

use std::path::PathBuf;

use super::files::{Rendering, STDIN};

/// The arguments of `bootc-config check`.
#[derive(Clone, Debug, Default)]
pub struct Request {
    /// Files, folders or standard input.
    pub paths: Vec<PathBuf>,
    /// Folders to render, each a cluster of its own.
    pub kustomize: Vec<PathBuf>,
    /// How to render them.
    pub rendering: Rendering,
    /// Each of `paths` is a cluster of its own.
    pub each: bool,
    /// Named files count only if they are ours, and are just a part of their cluster.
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
}

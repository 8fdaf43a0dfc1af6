//! What a check needs of the file system.

use std::path::{Path, PathBuf};

use crate::report::Diagnostic;

/// The path that stands for standard input.
pub const STDIN: &str = "-";

/// The file system, and kustomize. Each method follows links.
pub trait Files {
    /// Whether `path` is a regular file.
    fn is_file(&self, path: &Path) -> bool;
    /// Whether `path` is a folder.
    fn is_folder(&self, path: &Path) -> bool;
    /// Whether the user asked to leave `path` out.
    fn is_excluded(&self, path: &Path) -> bool;
    /// The one path that all of a file's names lead to.
    fn real(&self, path: &Path) -> Option<PathBuf>;
    /// The files below `folder` whose paths are wanted, in order of name.
    fn walk(
        &self,
        folder: &Path,
        is_wanted: fn(&Path) -> bool,
        faults: &mut Vec<Diagnostic>,
    ) -> Vec<PathBuf>;
    /// The printable name and the contents of a file, or of [`STDIN`].
    fn read(&self, path: &Path) -> Result<(String, Vec<u8>), Vec<Diagnostic>>;
    /// Reads a file into `buffer`, up to one byte beyond the limit on input, and says whether any
    /// part of the file, however long, is wanted.
    fn sift(
        &self,
        path: &Path,
        is_wanted: fn(&[u8]) -> bool,
        buffer: &mut Vec<u8>,
    ) -> Result<bool, Vec<Diagnostic>>;
    /// What kustomize makes of `folder`.
    fn render(&self, folder: &Path) -> Result<Vec<u8>, Diagnostic>;
}

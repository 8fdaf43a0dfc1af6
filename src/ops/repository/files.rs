//! What a check needs of the file system.

use std::path::{Component, Path, PathBuf};

use crate::ops::check::kustomize::Kustomization;
use crate::report::Diagnostic;

/// The path that stands for standard input.
pub const STDIN: &str = "-";

/// The file system, and kustomize. Each method but `walk` follows links.
pub trait Files {
    /// Whether `path` is a regular file.
    fn is_file(&self, path: &Path) -> bool;
    /// Whether `path` is a folder.
    fn is_folder(&self, path: &Path) -> bool;
    /// Whether the user asked to leave `path` out.
    fn is_excluded(&self, path: &Path) -> bool;
    /// The one path that all of a file's names lead to.
    fn real(&self, path: &Path) -> Option<PathBuf>;
    /// The entries below `folder` whose paths are wanted, and its linked folders, in order of name.
    fn walk(
        &self,
        folder: &Path,
        is_wanted: fn(&Path) -> bool,
        faults: &mut Vec<Diagnostic>,
    ) -> Vec<(PathBuf, EntryKind)>;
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
    fn render(&self, folder: &Path, how: Rendering) -> Result<Vec<u8>, Diagnostic>;
}

/// What a walk can meet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EntryKind {
    /// A regular file, or a link to one.
    File,
    /// A link to a folder.
    LinkedFolder,
    /// A link that leads nowhere.
    DanglingLink,
    /// A FIFO, a socket or a device, whose reading might never end.
    Special,
}

/// The options of `kustomize build`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[cfg_attr(feature = "schema", schemars(default, deny_unknown_fields, rename_all = "camelCase"))]
pub struct Rendering {
    /// LoadRestrictionsNone lets a kustomization list files outside its folder, as Flux does.
    pub load_restrictor: LoadRestrictor,
    /// Run Helm for a kustomization's helmCharts.
    pub enable_helm: bool,
}

/// Where a kustomization's files may lie.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema, serde::Serialize))]
#[expect(missing_docs, reason = "a variant's comment would split the schema's list of choices")]
pub enum LoadRestrictor {
    #[default]
    LoadRestrictionsRootOnly,
    LoadRestrictionsNone,
}

impl LoadRestrictor {
    /// The values of kustomize's `--load-restrictor`.
    pub const NAMES: [&str; 2] = ["LoadRestrictionsRootOnly", "LoadRestrictionsNone"];

    /// The one called `name`.
    pub fn named(name: &str) -> Option<Self> {
        let all = [Self::LoadRestrictionsRootOnly, Self::LoadRestrictionsNone];
        all.into_iter().find(|it| Self::NAMES[*it as usize] == name)
    }
}

/// `path` with each `.` and `..` resolved as text, whatever links there may be.
pub(super) fn lexical(path: &Path) -> PathBuf {
    let mut short = PathBuf::new();
    for part in path.components().filter(|part| *part != Component::CurDir) {
        if part == Component::ParentDir && short.file_name().is_some() {
            short.pop();
        } else {
            short.push(part);
        }
    }
    if short.as_os_str().is_empty() { ".".into() } else { short }
}

/// `base/a.yaml` rather than `overlays/edge/../../base/a.yaml`, unless those are two files.
pub(super) fn joined(folder: &Path, relative: impl AsRef<Path>, files: &dyn Files) -> PathBuf {
    let long = folder.join(relative);
    let short = lexical(&long);
    if files.real(&short) == files.real(&long) { short } else { long }
}

/// The kustomization of `folder`, if it has one.
pub(super) fn kustomization_in(folder: &Path, files: &dyn Files) -> Option<PathBuf> {
    let name =
        Kustomization::FILE_NAMES.into_iter().find(|name| files.is_file(&folder.join(name)))?;
    Some(joined(folder, name, files))
}

//! Finds the files in a folder.

use std::path::{Path, PathBuf};

use bootc_config::internal::check::EntryKind;
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use walkdir::{DirEntry, WalkDir};

use crate::read::input::unreadable;
use crate::snapshot::Faults;

/// The file system, less what the user leaves out.
pub struct Disk {
    excluded: Gitignore,
    honours_gitignore: bool,
}

impl Disk {
    pub fn new(exclude: &[String], honours_gitignore: bool) -> Result<Self, Faults> {
        let mut builder = GitignoreBuilder::new("");
        let bad = |error: ignore::Error| unreadable("--exclude", &error);
        for glob in exclude {
            let line = glob.strip_prefix("./").map_or(glob.clone(), |rest| format!("/{rest}"));
            builder.add_line(None, &line).map_err(bad)?;
        }
        Ok(Self { excluded: builder.build().map_err(bad)?, honours_gitignore })
    }

    pub(super) fn excludes(&self, path: &Path) -> bool {
        let mut ancestors = path.ancestors().enumerate();
        !self.excluded.is_empty()
            && ancestors
                .any(|(up, path)| self.excluded.matched(path, up > 0 || path.is_dir()).is_ignore())
    }

    fn hides(&self, entry: &DirEntry, root: &Path) -> bool {
        let is_dir = entry.file_type().is_dir() || entry.path_is_symlink() && entry.path().is_dir();
        // Hidden folders hold no manifests, or, in a mounted ConfigMap, a second copy of each.
        let is_hidden = is_dir && entry.file_name().as_encoded_bytes().starts_with(b".");
        // A glob may be written from the working folder, or from the one that is named.
        let forms = || [entry.path()].into_iter().chain(entry.path().strip_prefix(root));
        is_hidden
            || !self.excluded.is_empty()
                && forms().any(|path| self.excluded.matched(path, is_dir).is_ignore())
    }

    pub(super) fn search(
        &self,
        root: &Path,
        is_wanted: fn(&Path) -> bool,
        faults: &mut Faults,
    ) -> Vec<(PathBuf, EntryKind)> {
        // One for each folder from `root` down. Nothing above it counts, so that ignored output can
        // be checked by naming it.
        let mut gitignores: Vec<Gitignore> = Vec::new();
        let is_included = |entry: &DirEntry| {
            let (is_root, is_dir) = (entry.depth() == 0, entry.file_type().is_dir());
            gitignores.truncate(entry.depth());
            let nearest = gitignores
                .iter()
                .rev()
                .map(|rules| rules.matched(entry.path(), is_dir))
                .find(|rule| !rule.is_none());
            if !is_root && (nearest.is_some_and(|rule| rule.is_ignore()) || self.hides(entry, root))
            {
                return false;
            }
            if self.honours_gitignore && (is_root || is_dir) {
                gitignores.push(gitignore_in(entry.path()));
            }
            true
        };
        let mut files = Vec::new();
        for entry in WalkDir::new(root).into_iter().filter_entry(is_included) {
            match entry {
                Ok(entry) => {
                    let kind = kind_of(&entry)
                        .filter(|kind| *kind == EntryKind::LinkedFolder || is_wanted(entry.path()));
                    files.extend(kind.map(|kind| (entry.into_path(), kind)));
                }
                Err(error) => faults.extend(unreadable("a folder", &error)),
            }
        }
        files.sort_unstable_by(|(a, _), (b, _)| a.as_os_str().cmp(b.as_os_str()));
        files
    }
}

/// As in git, a link does not count: it could lead to a device, whose reading never ends. A rule that
/// cannot be read ignores nothing.
fn gitignore_in(folder: &Path) -> Gitignore {
    let path = folder.join(".gitignore");
    let is_plain = path.symlink_metadata().is_ok_and(|it| it.is_file());
    if is_plain { Gitignore::new(path).0 } else { Gitignore::empty() }
}

/// Nothing for a folder that the walk enters.
fn kind_of(entry: &DirEntry) -> Option<EntryKind> {
    let own = Some(entry.file_type()).filter(|kind| !kind.is_dir() && entry.depth() > 0)?;
    let target =
        if own.is_symlink() { entry.path().metadata().map(|it| it.file_type()) } else { Ok(own) };
    Some(match target {
        Ok(kind) if kind.is_file() => EntryKind::File,
        Ok(kind) if kind.is_dir() => EntryKind::LinkedFolder,
        Ok(_) => EntryKind::Special,
        Err(_) => EntryKind::DanglingLink,
    })
}

//! Finds the files in the paths that the user gave.

use std::path::{Path, PathBuf};

use bootc_config::internal::check::Kustomization;
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use ignore::{DirEntry, WalkBuilder};

use crate::read::input::{STDIN, unreadable};
use crate::snapshot::Faults;

#[derive(clap::Args)]
pub struct WalkArgs {
    /// Leave out the files and folders that match, as a line of .gitignore would
    #[arg(long, value_name = "GLOB")]
    exclude: Vec<String>,
    /// Do not honour .gitignore files
    #[arg(long)]
    no_ignore: bool,
    /// Skip named files that hold nothing of ours, as in a folder. The pre-commit hook passes this
    #[arg(long)]
    only_ours: bool,
}

pub struct File {
    pub path: PathBuf,
    /// It is as strict as kubectl, where one in a folder counts only if it is ours.
    pub is_named: bool,
}

pub fn is_kustomization(path: &Path) -> bool {
    path.file_name()
        .is_some_and(|name| Kustomization::FILE_NAMES.iter().any(|known| name == *known))
}

impl WalkArgs {
    fn excluded(&self) -> Result<Gitignore, ignore::Error> {
        let mut builder = GitignoreBuilder::new("");
        for glob in &self.exclude {
            builder.add_line(
                None,
                &glob.strip_prefix("./").map_or(glob.clone(), |rest| format!("/{rest}")),
            )?;
        }
        builder.build()
    }

    /// Each file of `paths`, with the manifests of each folder in order of name.
    pub fn files(&self, paths: &[PathBuf], faults: &mut Faults) -> Vec<File> {
        let excluded = match self.excluded() {
            Ok(excluded) => excluded,
            Err(error) => {
                faults.extend(unreadable("--exclude", &error));
                return Vec::new();
            }
        };
        let mut files = Vec::new();
        for path in paths {
            if path == STDIN {
                files.push(File { path: path.clone(), is_named: true });
            } else if path
                .ancestors()
                .enumerate()
                .any(|(up, path)| excluded.matched(path, up > 0 || path.is_dir()).is_ignore())
            {
            } else if path.is_dir() {
                files.extend(
                    self.folder(path, excluded.clone(), faults)
                        .into_iter()
                        .map(|path| File { path, is_named: false }),
                );
            } else {
                files.push(File { path: path.clone(), is_named: !self.only_ours });
            }
        }
        files
    }

    fn folder(&self, root: &Path, excluded: Gitignore, faults: &mut Faults) -> Vec<PathBuf> {
        let top = root.to_owned();
        let wanted = move |entry: &DirEntry| {
            let is_dir = entry.file_type().is_some_and(|kind| kind.is_dir());
            // Hidden folders hold no manifests, or, in a mounted ConfigMap, a second copy of each.
            let is_hidden = is_dir && entry.file_name().as_encoded_bytes().starts_with(b".");
            // A glob may be written from the working folder, or from the one that is named.
            let forms = || [entry.path()].into_iter().chain(entry.path().strip_prefix(&top));
            !is_hidden
                && (excluded.is_empty()
                    || !forms().any(|path| excluded.matched(path, is_dir).is_ignore()))
        };
        let mut walk = WalkBuilder::new(root);
        // Nothing above the folder counts, so that ignored output can be checked by naming it.
        walk.standard_filters(false)
            .git_ignore(!self.no_ignore)
            .require_git(false)
            .filter_entry(wanted);
        let mut files = Vec::new();
        for entry in walk.build() {
            match entry {
                Ok(entry) if is_manifest(&entry) => files.push(entry.into_path()),
                Ok(_) => {}
                Err(error) => faults.extend(unreadable("a folder", &error)),
            }
        }
        files.sort_unstable_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
        files
    }
}

/// Only a regular file, or a link to one: reading a FIFO would never end.
fn is_manifest(entry: &DirEntry) -> bool {
    let path = entry.path();
    let has_ending = path.extension().is_some_and(|ending| {
        ["yaml", "yml", "json"].iter().any(|known| ending.eq_ignore_ascii_case(known))
    });
    (has_ending || is_kustomization(path))
        && entry
            .file_type()
            .is_some_and(|kind| kind.is_file() || kind.is_symlink() && path.is_file())
}

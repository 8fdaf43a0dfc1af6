//! Finds the files of one cluster: those that are named, those in its folders, and those that its
//! kustomizations list.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::files::{EntryKind, Files, STDIN, joined, kustomization_in, lexical};
use crate::ops::check::checker::Coverage;
use crate::ops::check::kustomize::Kustomization;
use crate::ops::check::pass::start_of;
use crate::ops::check::target::Target;
use crate::report::{Code, Diagnostic};

pub(super) struct File<'p> {
    pub(super) path: PathBuf,
    /// It is as strict as kubectl, where any other counts only if it is ours.
    pub(super) is_named: bool,
    /// The named folder in which it was found.
    root: Option<&'p Path>,
    /// A kustomization's, which had to be read already.
    pub(super) contents: Option<Vec<u8>>,
}

#[derive(Default)]
pub(super) struct Listing<'p> {
    pub(super) files: Vec<File<'p>>,
    /// The real path of each file that is listed as a patch.
    pub(super) patches: HashMap<PathBuf, Target>,
    /// How many entries could not be read.
    pub(super) skipped: usize,
    pub(super) coverage: Coverage,
    pub(super) diagnostics: Vec<Diagnostic>,
}

fn is_kustomization(path: &Path) -> bool {
    path.file_name()
        .is_some_and(|name| Kustomization::FILE_NAMES.iter().any(|known| name == *known))
}

pub(super) fn is_manifest(path: &Path) -> bool {
    let has_ending = path.extension().is_some_and(|ending| {
        ["yaml", "yml", "json"].iter().any(|known| ending.eq_ignore_ascii_case(known))
    });
    has_ending || is_kustomization(path)
}

fn folder_of(file: &Path) -> &Path {
    file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

impl<'p> Listing<'p> {
    pub(super) fn new(paths: &'p [PathBuf], only_ours: bool, files: &dyn Files) -> Self {
        let (mut listing, mut unread, mut above) = (Self::default(), Vec::new(), HashSet::new());
        for path in paths.iter().filter(|path| *path == STDIN || !files.is_excluded(path)) {
            let is_folder = path != STDIN && files.is_folder(path);
            let is_named = !is_folder && (!only_ours || path == STDIN);
            if is_folder {
                listing.walk(path, path, files, &mut unread);
            } else {
                listing.coverage = if is_named { listing.coverage } else { Coverage::Excerpt };
                listing.files.push(File {
                    path: path.clone(),
                    is_named,
                    root: None,
                    contents: None,
                });
            }
            // A folder or a changed file may lie below the kustomization that makes it a patch.
            above.extend(path.ancestors().skip(1).filter(|_| !is_named));
        }
        listing.follow_kustomizations(files, &mut unread);
        for path in above.into_iter().filter_map(|folder| kustomization_in(folder, files)) {
            // It is no input, so its faults are not ours to report.
            if let Ok((_, contents)) = files.read(&path) {
                listing.note_patches(folder_of(&path), &Kustomization::read(&contents), files);
            }
        }
        listing.report(unread, paths, files);
        listing
    }

    fn walk(
        &mut self,
        folder: &Path,
        root: &'p Path,
        files: &dyn Files,
        unread: &mut Vec<(PathBuf, EntryKind)>,
    ) {
        for (path, kind) in files.walk(folder, is_manifest, &mut self.diagnostics) {
            match kind {
                EntryKind::File => self.files.push(File {
                    path,
                    is_named: false,
                    root: Some(root),
                    contents: None,
                }),
                _ => unread.push((path, kind)),
            }
        }
    }

    /// Adds what the kustomizations list and a walk passes over, such as a file with another ending.
    fn follow_kustomizations(&mut self, files: &dyn Files, unread: &mut Vec<(PathBuf, EntryKind)>) {
        let (mut known, mut indexed, mut visited) = (HashSet::new(), 0, HashSet::new());
        for index in 0.. {
            let Some(File { path, root, .. }) = self.files.get(index) else { break };
            if !is_kustomization(path) || !files.is_file(path) {
                continue;
            }
            // One that cannot be read is reported in its turn.
            let Ok((_, contents)) = files.read(path) else { continue };
            let (folder, root, listed) =
                (folder_of(path).to_owned(), *root, Kustomization::read(&contents));
            self.files[index].contents = Some(contents);
            self.note_patches(&folder, &listed, files);
            for relative in
                listed.resources.iter().chain(listed.patches.iter().map(|(path, _)| path))
            {
                for File { path, .. } in
                    &self.files[std::mem::replace(&mut indexed, self.files.len())..]
                {
                    known.extend(is_kustomization(path).then(|| lexical(folder_of(path))));
                    known.insert(lexical(path));
                }
                if known.contains(&lexical(&folder.join(relative))) {
                    continue;
                }
                let (path, top) = (joined(&folder, relative, files), root.unwrap_or(&folder));
                let within = files
                    .real(&path)
                    .zip(files.real(top))
                    .and_then(|(real, top)| Some((real.strip_prefix(top).ok()?.to_owned(), real)));
                match (within, root) {
                    (Some((below, real)), _)
                        if files.is_excluded(&path)
                            || files.is_excluded(&below)
                            || !visited.insert(real.clone()) => {}
                    (Some(_), _)
                        if files.is_file(&path) && (root.is_some() || !is_manifest(&path)) =>
                    {
                        self.files.push(File { path, is_named: false, root, contents: None });
                    }
                    (Some(_), Some(root)) if files.is_folder(&path) => {
                        self.walk(&path, root, files, unread)
                    }
                    (Some(_), _) if !is_manifest(&path) && !files.is_folder(&path) => {
                        unread.push((path, EntryKind::Special))
                    }
                    _ => self.coverage = self.coverage.max(Coverage::Incomplete),
                }
            }
        }
    }

    fn note_patches(&mut self, folder: &Path, listed: &Kustomization, files: &dyn Files) {
        for (patch, target) in &listed.patches {
            if let Some(real) = files.real(&folder.join(patch)) {
                self.patches
                    .entry(real)
                    .and_modify(|all| *all = all.or(*target))
                    .or_insert(*target);
            }
        }
    }

    /// Warns of each entry that was not read, unless it is a link to a folder that was.
    fn report(
        &mut self,
        mut unread: Vec<(PathBuf, EntryKind)>,
        paths: &[PathBuf],
        files: &dyn Files,
    ) {
        unread.sort_by(|(a, _), (b, _)| a.cmp(b));
        unread.dedup();
        self.skipped = unread.len();
        let mut walked = HashSet::new();
        if unread.iter().any(|(_, kind)| *kind == EntryKind::LinkedFolder) {
            let found = self.files.iter().filter_map(|file| Some((&file.path, file.root?)));
            let folders = found.flat_map(|(path, root)| {
                path.ancestors().skip(1).take_while(move |it| it.starts_with(root))
            });
            let folders: HashSet<_> = folders.chain(paths.iter().map(PathBuf::as_path)).collect();
            walked.extend(folders.into_iter().filter_map(|folder| files.real(folder)));
        }
        for (path, kind) in unread {
            let (what, help) = match kind {
                EntryKind::LinkedFolder
                    if files.real(&path).is_some_and(|real| walked.contains(&real)) =>
                {
                    continue;
                }
                EntryKind::LinkedFolder => {
                    ("a link to a folder", "name it too, or leave it out with --exclude")
                }
                EntryKind::DanglingLink => {
                    ("a link that leads nowhere", "mend it, or leave it out with --exclude")
                }
                _ => ("no regular file", "name it to read it, or leave it out with --exclude"),
            };
            let warning =
                Diagnostic::warning(Code::Skipped, format!("this is {what}, so it was skipped"));
            self.diagnostics.push(Diagnostic { location: start_of(&path), ..warning.help(help) });
            self.coverage = self.coverage.max(Coverage::Incomplete);
        }
    }
}

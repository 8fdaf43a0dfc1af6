//! Reads the files of one cluster, each in its role, and checks them.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::drafts::Drafts;
use super::files::{Files, STDIN};
use crate::ops::check::kustomize::Kustomization;
use crate::ops::check::pass::Role;
use crate::ops::check::relevance::mentions_us;
use crate::ops::check::report::Report;
use crate::ops::check::{Checker, Options};
use crate::report::Code;

struct File {
    path: PathBuf,
    /// It is as strict as kubectl, where one in a folder counts only if it is ours.
    is_named: bool,
}

fn is_kustomization(path: &Path) -> bool {
    path.file_name()
        .is_some_and(|name| Kustomization::FILE_NAMES.iter().any(|known| name == *known))
}

fn is_manifest(path: &Path) -> bool {
    let has_ending = path.extension().is_some_and(|ending| {
        ["yaml", "yml", "json"].iter().any(|known| ending.eq_ignore_ascii_case(known))
    });
    has_ending || is_kustomization(path)
}

pub(super) fn check(
    paths: &[PathBuf],
    only_ours: bool,
    options: &Options,
    drafts: &mut Drafts<'_>,
) -> Report {
    let (files, mut checker) = (drafts.files, Checker::with(options.clone()));
    let (mut all, mut faults) = (Vec::new(), Vec::new());
    for path in paths.iter().filter(|path| *path == STDIN || !files.is_excluded(path)) {
        if path != STDIN && files.is_folder(path) {
            let found = files.walk(path, is_manifest, &mut faults);
            all.extend(found.into_iter().map(|path| File { path, is_named: false }));
        } else {
            all.push(File { path: path.clone(), is_named: !only_ours || path == STDIN });
        }
    }
    let patches = listed_patches(paths, &all, files);
    let patch_names: HashSet<_> = patches.keys().filter_map(|path| path.file_name()).collect();
    let (mut seen, mut buffer) = (HashSet::new(), Vec::new());
    for File { path, is_named } in &all {
        let read = if *is_named || path.file_name().is_some_and(|name| patch_names.contains(name)) {
            files.read(path)
        } else {
            match files.sift(path, mentions_us, &mut buffer) {
                Ok(false) => {
                    checker.skip(buffer.trim_ascii().is_empty());
                    continue;
                }
                sifted => sifted.map(|_| (path.display().to_string(), std::mem::take(&mut buffer))),
            }
        };
        // A file that is named twice, or that is also linked to, is not a second configuration.
        let real = files.real(path).unwrap_or(path.clone());
        let role = match patches.get(&real) {
            Some(&targets_us) => Role::Patch { targets_us },
            None if *is_named => Role::Named,
            None if is_kustomization(path) => Role::Kustomization,
            None => Role::Found,
        };
        match read {
            _ if !seen.insert(real) => {}
            Ok((name, stored)) => checker.add_as(role, &name, drafts.current(path, &name, stored)),
            Err(unread) => faults.extend(unread),
        }
    }
    let mut report = checker.finish();
    if !faults.is_empty() {
        report.diagnostics.retain(|diagnostic| diagnostic.code != Code::NoInput);
    }
    report.diagnostics.extend(faults);
    report
}

/// The real path of each file that a kustomization lists as a patch, with whether it targets us.
/// A folder or a changed file may lie below its kustomization, so those above it count too.
fn listed_patches(paths: &[PathBuf], all: &[File], files: &dyn Files) -> HashMap<PathBuf, bool> {
    let named: HashSet<_> =
        all.iter().filter(|file| file.is_named).map(|file| &file.path).collect();
    let above: HashSet<_> = paths
        .iter()
        .filter(|path| !named.contains(path))
        .flat_map(|path| path.ancestors().skip(1))
        .collect();
    let above = above
        .into_iter()
        .flat_map(|folder| Kustomization::FILE_NAMES.map(|name| folder.join(name)));
    let among =
        all.iter().filter(|file| is_kustomization(&file.path)).map(|file| file.path.clone());
    let mut patches = HashMap::new();
    for path in among.chain(above).filter(|path| files.is_file(path)) {
        // Among the inputs, one that cannot be read is reported in its turn.
        let Ok((_, contents)) = files.read(&path) else { continue };
        for (patch, targets_us) in Kustomization::read(&contents).patches {
            if let Some(real) = files.real(&path.with_file_name("").join(patch)) {
                *patches.entry(real).or_default() |= targets_us;
            }
        }
    }
    patches
}

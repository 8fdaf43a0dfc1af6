//! Reads the files of one cluster, each in its role, and checks them.

use std::collections::{HashMap, HashSet};
use std::io::Read;
use std::path::{Path, PathBuf};

use bootc_config::internal::check::{Kustomization, Options, Role, mentions_us};
use bootc_config::internal::files::MAX_INPUT_BYTES;
use bootc_config::internal::text::quote;
use bootc_config::{Checker, Report};

use super::walk::{File, WalkArgs, is_kustomization};
use crate::read::input::unreadable;
use crate::snapshot::Faults;
use crate::write::files::Drafts;

pub fn check(paths: &[PathBuf], walk: &WalkArgs, options: &Options, drafts: &mut Drafts) -> Report {
    let (mut checker, mut faults) = (Checker::with(options.clone()), Faults::new());
    let files = walk.files(paths, &mut faults);
    let patches = listed_patches(paths, &files);
    let patch_names: HashSet<_> = patches.keys().filter_map(|path| path.file_name()).collect();
    let (mut seen, mut buffer) = (HashSet::new(), Vec::new());
    for File { path, is_named } in &files {
        let may_be_patch = path.file_name().is_some_and(|name| patch_names.contains(name));
        if !is_named && !may_be_patch {
            match may_be_ours(path, &mut buffer) {
                Ok(true) => {}
                Ok(false) => {
                    checker.skip(buffer.trim_ascii().is_empty());
                    continue;
                }
                Err(error) => {
                    faults.extend(unreadable(&quote(&path.to_string_lossy()), &error));
                    continue;
                }
            }
        }
        // A file that is named twice, or that is also linked to, is not a second configuration.
        let real = path.canonicalize().unwrap_or(path.clone());
        let role = match patches.get(&real) {
            Some(&targets_us) => Role::Patch { targets_us },
            None if *is_named => Role::Named,
            None if is_kustomization(path) => Role::Kustomization,
            None => Role::Found,
        };
        if seen.insert(real) {
            match drafts.read(path) {
                Ok((name, contents)) => checker.add_as(role, &name, contents),
                Err(unread) => faults.extend(unread),
            }
        }
    }
    let mut report = checker.finish();
    if !faults.is_empty() {
        report.diagnostics.retain(|diagnostic| diagnostic.code != bootc_config::Code::NoInput);
    }
    report.diagnostics.extend(faults);
    report
}

/// Leaves the file, or the last part of a huge one, in `buffer`.
fn may_be_ours(path: &Path, buffer: &mut Vec<u8>) -> std::io::Result<bool> {
    /// Enough for a word of ours that straddles two parts, in any encoding.
    const OVERLAP: usize = 32;
    let file = std::fs::File::open(path)?;
    buffer.clear();
    while (&file).take(MAX_INPUT_BYTES as u64).read_to_end(buffer)? == MAX_INPUT_BYTES
        && !mentions_us(buffer)
    {
        buffer.drain(..buffer.len() - OVERLAP);
    }
    Ok(mentions_us(buffer))
}

/// The real path of each file that a kustomization lists as a patch, with whether it targets us.
/// A folder or a changed file may lie below its kustomization, so those above it count too.
fn listed_patches(paths: &[PathBuf], files: &[File]) -> HashMap<PathBuf, bool> {
    let named: HashSet<_> =
        files.iter().filter(|file| file.is_named).map(|file| &file.path).collect();
    let above: HashSet<_> = paths
        .iter()
        .filter(|path| !named.contains(path))
        .flat_map(|path| path.ancestors().skip(1))
        .collect();
    let above = above
        .into_iter()
        .flat_map(|folder| Kustomization::FILE_NAMES.map(|name| folder.join(name)));
    let among =
        files.iter().filter(|file| is_kustomization(&file.path)).map(|file| file.path.clone());
    let mut patches = HashMap::new();
    for path in among.chain(above).filter(|path| path.is_file()) {
        // Among the inputs, one that cannot be read is reported in its turn.
        let Ok((_, contents)) = crate::read::input::read(&path) else { continue };
        for (patch, targets_us) in Kustomization::read(&contents).patches {
            if let Ok(real) = path.with_file_name("").join(patch).canonicalize() {
                *patches.entry(real).or_default() |= targets_us;
            }
        }
    }
    patches
}

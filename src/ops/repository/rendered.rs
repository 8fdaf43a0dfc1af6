//! Checks what the real kustomize makes of a folder.

use std::collections::HashSet;
use std::path::{Component, Path, PathBuf};

use super::drafts::Drafts;
use super::files::Files;
use crate::ops::check::kustomize::Kustomization;
use crate::ops::check::pass::Role;
use crate::ops::check::report::Report;
use crate::ops::check::{Checker, Options};

pub(super) fn check(folder: &Path, options: &Options, drafts: &mut Drafts<'_>) -> Report {
    let rendered = match drafts.files.render(folder) {
        Ok(rendered) => rendered,
        Err(fault) => return Report::failure(vec![fault]),
    };
    let mut checker = Checker::with(options.clone());
    checker.add_as(Role::Named, &format!("<kustomize {}>", folder.display()), rendered);
    let mut all = Vec::new();
    sources(folder, drafts.files, &mut HashSet::new(), &mut all);
    for (path, role) in all {
        // kustomize has just read it. Should we fail to, its faults show the rendered text.
        if let Ok((name, stored)) = drafts.files.read(&path) {
            checker.add_source(role, &name, drafts.current(&path, &name, stored));
        }
    }
    checker.finish()
}

/// The local files that a folder is rendered from, in the order in which they apply.
fn sources(
    folder: &Path,
    files: &dyn Files,
    visited: &mut HashSet<PathBuf>,
    all: &mut Vec<(PathBuf, Role)>,
) {
    let joined = |relative: &str| joined(folder, relative, files);
    let Some(path) =
        Kustomization::FILE_NAMES.into_iter().map(joined).find(|path| files.is_file(path))
    else {
        return;
    };
    let (Some(real), Ok((_, contents))) = (files.real(&path), files.read(&path)) else { return };
    if !visited.insert(real) {
        return;
    }
    let Kustomization { resources, patches } = Kustomization::read(&contents);
    for resource in resources.iter().map(|resource| joined(resource)) {
        if files.is_file(&resource) {
            all.push((resource, Role::Patch { targets_us: false }));
        } else {
            sources(&resource, files, visited, all);
        }
    }
    let patches =
        patches.into_iter().map(|(patch, targets_us)| (joined(&patch), Role::Patch { targets_us }));
    all.extend(
        patches.filter(|(path, _)| files.is_file(path)).chain([(path, Role::Kustomization)]),
    );
}

/// `base/a.yaml` rather than `overlays/edge/../../base/a.yaml`, where both are one file.
fn joined(folder: &Path, relative: &str, files: &dyn Files) -> PathBuf {
    let (long, mut short) = (folder.join(relative), PathBuf::new());
    for part in long.components().filter(|part| *part != Component::CurDir) {
        if part == Component::ParentDir && short.file_name().is_some() {
            short.pop();
        } else {
            short.push(part);
        }
    }
    if files.real(&short) == files.real(&long) { short } else { long }
}

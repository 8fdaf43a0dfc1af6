//! Checks what the real kustomize makes of a folder.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::drafts::Drafts;
use super::files::{Rendering, joined, kustomization_in};
use crate::ops::check::checker::{Checker, Options};
use crate::ops::check::kustomize::Kustomization;
use crate::ops::check::pass::{Input, Role};
use crate::ops::check::relevance::mentions_us;
use crate::ops::check::report::Report;
use crate::ops::check::target::{Aim, Target};

/// Adds the real path of each file that goes into the folder to `used`.
pub(super) fn check(
    folder: &Path,
    how: Rendering,
    options: &Options,
    drafts: &mut Drafts<'_>,
    used: &mut HashSet<PathBuf>,
) -> Report {
    let files = drafts.files;
    let mut origins = Origins { drafts, visited: HashSet::new(), inputs: Vec::new() };
    origins.folder(folder);
    used.extend(origins.visited);
    let rendered = match files.render(folder, how) {
        Ok(rendered) => rendered,
        Err(fault) => return Report::failure(vec![fault]),
    };
    let mut checker = Checker::with(options.clone());
    checker.add_as(Role::Named, &format!("<kustomize {}>", folder.display()), rendered);
    origins.inputs.into_iter().for_each(|input| checker.add_origin(input));
    checker.finish()
}

/// The local files that a folder is rendered from, in the order in which they apply.
struct Origins<'d, 'f> {
    drafts: &'d mut Drafts<'f>,
    visited: HashSet<PathBuf>,
    inputs: Vec<Input>,
}

impl Origins<'_, '_> {
    fn folder(&mut self, folder: &Path) {
        let files = self.drafts.files;
        let own = kustomization_in(folder, files)
            .filter(|path| files.real(path).is_some_and(|real| !self.visited.contains(&real)));
        let Some(own) = own.and_then(|path| self.read(path, Target::default())) else { return };
        let Kustomization { resources, patches } = Kustomization::read(&own.contents);
        for (relative, target) in
            resources.into_iter().map(|path| (path, Target::default())).chain(patches)
        {
            let path = joined(folder, relative, files);
            if !files.is_file(&path) {
                self.folder(&path);
            } else if let Some(input) = self.read(path, target) {
                self.inputs.extend(
                    (target.config >= Aim::Likely || mentions_us(&input.contents)).then_some(input),
                );
            }
        }
        self.inputs.push(own);
    }

    /// kustomize reports a file that cannot be read.
    fn read(&mut self, path: PathBuf, target: Target) -> Option<Input> {
        self.visited.extend(self.drafts.files.real(&path));
        let (name, stored) = self.drafts.files.read(&path).ok()?;
        Some(self.drafts.input(path, name, stored, Role::Patch(target)))
    }
}

//! Reads the files of one cluster, each in its role, and checks them.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::clusters_file::ClustersFile;
use super::drafts::Drafts;
use super::listing::{File, Listing};
use crate::ops::check::checker::{Checker, Coverage, Options, config_place};
use crate::ops::check::pass::{Input, Role};
use crate::ops::check::relevance::mentions_us;
use crate::ops::check::report::Report;
use crate::ops::check::target::Aim;
use crate::report::{Code, Diagnostic};

/// What a reading passed over.
struct Rest {
    skipped: usize,
    has_document: bool,
    coverage: Coverage,
    diagnostics: Vec<Diagnostic>,
}

/// Adds the real path of each file that can matter to `used`.
pub(super) fn check(
    paths: &[PathBuf],
    only_ours: bool,
    options: &Options,
    drafts: &mut Drafts<'_>,
    used: &mut HashSet<PathBuf>,
) -> Report {
    let mut checker = Checker::with(options.clone());
    let rest = read(paths, only_ours, drafts, &mut |input, real| {
        checker.add_input(input);
        used.insert(real);
    });
    // What could not be read may hold anything.
    let has_failed = rest.diagnostics.iter().any(Diagnostic::is_error);
    let coverage = if has_failed { Coverage::Excerpt } else { rest.coverage };
    checker.skip(rest.skipped, rest.has_document || has_failed, coverage);
    let mut report = checker.finish();
    report.diagnostics.extend(rest.diagnostics);
    report
}

/// Warns of each file in a repository that bears on a configuration, and that is not `used`.
pub(super) fn unused(
    folder: &Path,
    drafts: &mut Drafts<'_>,
    used: &HashSet<PathBuf>,
) -> Vec<Diagnostic> {
    let mut warnings = Vec::new();
    let rest = read(&[folder.into()], false, drafts, &mut |input, real| {
        if let location @ Some(_) = (!used.contains(&real)).then(|| config_place(&input)).flatten()
        {
            let warning = Diagnostic::warning(
                Code::Unused,
                "no listed cluster uses this file, so it was not checked",
            );
            let help = format!(
                "list its cluster in {}, or leave it out with --exclude",
                ClustersFile::NAME
            );
            warnings.push(Diagnostic { location, ..warning.help(help) });
        }
    });
    // A listed cluster may well lie behind a link.
    let is_used = |found: &Diagnostic| {
        let real = found.location.as_ref().and_then(|at| drafts.files.real(at.path.as_ref()?));
        real.is_some_and(|real| used.iter().any(|file| file.starts_with(&real)))
    };
    warnings.extend(rest.diagnostics.into_iter().filter(|found| !is_used(found)));
    warnings
}

/// Calls `visit` on each file that can matter, with its real path.
fn read(
    paths: &[PathBuf],
    only_ours: bool,
    drafts: &mut Drafts<'_>,
    visit: &mut dyn FnMut(Input, PathBuf),
) -> Rest {
    let Listing { files: all, patches, skipped, coverage, diagnostics } =
        Listing::new(paths, only_ours, drafts.files);
    let (files, mut rest) =
        (drafts.files, Rest { skipped, has_document: false, coverage, diagnostics });
    let patch_names: HashSet<_> = patches.keys().filter_map(|path| path.file_name()).collect();
    let (mut seen, mut buffer) = (HashSet::new(), Vec::new());
    for File { path, is_named, contents, .. } in all {
        let is_aimed_at_us = || {
            let real = path
                .file_name()
                .filter(|name| patch_names.contains(name))
                .and_then(|_| files.real(&path));
            real.and_then(|real| patches.get(&real))
                .is_some_and(|target| target.config >= Aim::Likely)
        };
        let sifted = match contents {
            Some(contents) => {
                buffer = contents;
                Ok(is_named || mentions_us(&buffer))
            }
            None if is_named => Ok(true),
            None => files.sift(&path, mentions_us, &mut buffer),
        };
        if matches!(sifted, Ok(false)) && !is_aimed_at_us() {
            rest.skipped += 1;
            rest.has_document |= !buffer.trim_ascii().is_empty();
            continue;
        }
        // A file that is named twice, or that is also linked to, is not a second configuration.
        let real = files.real(&path).unwrap_or(path.clone());
        let role = match patches.get(&real) {
            _ if !seen.insert(real.clone()) => continue,
            Some(target) => Role::Patch(*target),
            None if is_named => Role::Named,
            None => Role::Found,
        };
        let read = match is_named {
            true => files.read(&path),
            false => sifted.map(|_| (path.display().to_string(), std::mem::take(&mut buffer))),
        };
        match read {
            Ok((name, stored)) => visit(drafts.input(path, name, stored, role), real),
            Err(faults) => rest.diagnostics.extend(faults),
        }
    }
    rest
}

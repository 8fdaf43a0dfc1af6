//! One run of `check`, over all of its clusters.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::drafts::{Drafts, Rewrite, Save};
use super::files::{Files, STDIN, kustomization_in};
use super::listing::is_manifest;
use super::plan::Plan;
use super::request::Request;
use super::{gather, rendered};
use crate::ops::check::report::Report;
use crate::report::{Code, Diagnostic, MAX_DIAGNOSTICS, escape};

/// A fix can uncover another, as a misspelt section hides its fields. No chain is this long.
const MAX_ROUNDS: usize = 16;

/// What to do with the fixes that are certain.
pub enum Fixing<'s> {
    /// Only report them.
    Off,
    /// Work them out, but give the verdict on the files as they are.
    Preview,
    /// Make them, and check again.
    With(Save<'s>),
}

/// The result of a run.
#[derive(Debug, Default, Serialize)]
pub struct Outcome {
    /// The verdict on all clusters together.
    #[serde(flatten)]
    pub report: Report,
    /// The verdict on each, if a folder lists its clusters.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub clusters: Vec<Verdict>,
    /// The faults that were mended.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fixed: Option<Vec<Diagnostic>>,
    /// What [`Fixing::Preview`] would change.
    #[serde(skip)]
    pub preview: Option<Vec<Rewrite>>,
    /// Each diagnostic that lies in no file on disk, with a file of its cluster.
    #[serde(skip)]
    anchors: Vec<(Diagnostic, PathBuf)>,
}

impl Outcome {
    /// That of a check which could not start.
    pub fn failure(faults: Vec<Diagnostic>) -> Self {
        Self { report: Report::failure(faults), ..Self::default() }
    }

    /// The file that stands in for `diagnostic`'s, if that has none on disk.
    pub fn anchor(&self, diagnostic: &Diagnostic) -> Option<&Path> {
        self.anchors.iter().find(|(own, _)| own == diagnostic).map(|(_, path)| &**path)
    }
}

/// The verdict on one cluster.
#[derive(Debug, Serialize)]
pub struct Verdict {
    /// Its folder or first file, in printable form.
    pub path: String,
    /// Whether it passes.
    pub valid: bool,
    /// How many errors it has.
    pub errors: usize,
    /// How many warnings it has.
    pub warnings: usize,
}

impl Request {
    /// Checks every cluster. An error means that the check could not start.
    pub fn run(&self, files: &dyn Files, fixing: Fixing<'_>) -> Result<Outcome, Vec<Diagnostic>> {
        let is_fixing = !matches!(fixing, Fixing::Off);
        if is_fixing && self.reads_stdin() {
            let fault = Diagnostic::error(Code::Io, "--fix cannot change standard input");
            return Err(vec![fault.help("name the files or folders to fix")]);
        }
        let mut run = Run {
            request: self,
            plan: Plan::new(self, files)?,
            drafts: Drafts::new(files, is_fixing),
        };
        let first = run.round();
        Ok(match fixing {
            Fixing::Off => first,
            Fixing::Preview => {
                run.fix(&first, &mut |_| Ok(()));
                Outcome { preview: Some(run.drafts.into_rewrites()), ..first }
            }
            Fixing::With(save) => {
                let (last, fixed) = run.fix(&first, save);
                let mut outcome = Outcome { fixed: Some(fixed), ..last.unwrap_or(first) };
                outcome.report.valid &= run.drafts.refused.is_empty();
                for (path, fault) in run.drafts.refused {
                    outcome.report.diagnostics.push(fault.clone());
                    outcome.anchors.push((fault, path));
                }
                outcome
            }
        })
    }

    fn passes(&self, diagnostics: &[Diagnostic]) -> bool {
        !diagnostics.iter().any(|it| it.is_error() || self.deny_warnings)
    }
}

struct Run<'r> {
    request: &'r Request,
    plan: Plan,
    drafts: Drafts<'r>,
}

impl Run<'_> {
    /// The outcome after the last change, if there was one, and the faults that were mended.
    fn fix(&mut self, first: &Outcome, save: Save<'_>) -> (Option<Outcome>, Vec<Diagnostic>) {
        let (mut last, mut fixed) = (None, Vec::new());
        for _ in 0..MAX_ROUNDS {
            let mended = self.drafts.fix(&last.as_ref().unwrap_or(first).report.diagnostics, save);
            if mended.is_empty() {
                break;
            }
            fixed.extend(mended);
            last = Some(self.round());
        }
        (last, fixed)
    }

    fn round(&mut self) -> Outcome {
        let Self { request, plan, drafts } = self;
        let (mut outcome, mut used) = (Outcome::default(), HashSet::new());
        let is_listed = !plan.repositories.is_empty();
        let clusters = Report::merge(plan.clusters.iter().map(|cluster| {
            let (first, options) = (&cluster.paths[0], &cluster.options);
            let mut report = match cluster.rendering {
                Some(how) => rendered::check(first, how, options, drafts, &mut used),
                None => {
                    gather::check(&cluster.paths, request.only_ours, options, drafts, &mut used)
                }
            };
            let path = escape(&first.to_string_lossy(), 1024);
            for found in report.diagnostics.iter_mut().filter(|it| it.location.is_none()) {
                if (is_listed || plan.clusters.len() > 1) && found.code != Code::Io {
                    found.message = format!("in {path}: {}", found.message);
                }
            }
            let is_adrift = |it: &&Diagnostic| match &it.location {
                Some(at) => at.path.is_none() && cluster.rendering.is_some(),
                None => true,
            };
            let room = (2 * MAX_DIAGNOSTICS).saturating_sub(outcome.anchors.len());
            let mut adrift = report.diagnostics.iter().filter(is_adrift).take(room).peekable();
            if let Some(file) = adrift.peek().and_then(|_| file_of(first, drafts.files)) {
                outcome.anchors.extend(adrift.map(|it| (it.clone(), file.clone())));
            }
            let errors = report.diagnostics.iter().filter(|it| it.is_error()).count();
            let (valid, warnings) =
                (request.passes(&report.diagnostics), report.diagnostics.len() - errors);
            outcome.clusters.extend(is_listed.then_some(Verdict { path, valid, errors, warnings }));
            report
        }));
        let unused =
            plan.repositories.iter().flat_map(|folder| gather::unused(folder, drafts, &used));
        let others = Report::failure(plan.warnings.iter().cloned().chain(unused).collect());
        outcome.report = if others.diagnostics.is_empty() {
            clusters
        } else {
            Report::merge([clusters, others])
        };
        outcome.report.valid = request.passes(&outcome.report.diagnostics);
        outcome
    }
}

/// The file that best stands for `path`.
fn file_of(path: &Path, files: &dyn Files) -> Option<PathBuf> {
    if path == STDIN || !files.is_folder(path) {
        return (path != STDIN).then(|| path.into());
    }
    let first = || {
        files
            .walk(path, is_manifest, &mut Vec::new())
            .into_iter()
            .map(|(path, _)| path)
            .find(|path| files.is_file(path))
    };
    kustomization_in(path, files).or_else(first).or(Some(path.into()))
}

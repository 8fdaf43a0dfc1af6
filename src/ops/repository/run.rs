//! One run of `check`, over all of its clusters.

use serde::Serialize;

use super::drafts::{Drafts, Rewrite, Save};
use super::files::Files;
use super::request::Request;
use super::{gather, rendered};
use crate::ops::check::Options;
use crate::ops::check::report::Report;
use crate::report::{Code, Diagnostic, escape};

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
    /// The faults that were mended.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fixed: Option<Vec<Diagnostic>>,
    /// What [`Fixing::Preview`] would change.
    #[serde(skip)]
    pub preview: Option<Vec<Rewrite>>,
}

impl Request {
    /// Checks every cluster. An error means that the check could not start.
    pub fn run(&self, files: &dyn Files, fixing: Fixing<'_>) -> Result<Outcome, Vec<Diagnostic>> {
        let is_fixing = !matches!(fixing, Fixing::Off);
        if is_fixing && self.reads_stdin() {
            let fault = Diagnostic::error(Code::Io, "--fix cannot change standard input");
            return Err(vec![fault.help("name the files or folders to fix")]);
        }
        let (options, mut drafts) = (self.options(files)?, Drafts::new(files, is_fixing));
        let mut outcome =
            Outcome { report: self.round(&options, &mut drafts), ..Outcome::default() };
        match fixing {
            Fixing::Off => {}
            Fixing::Preview => {
                self.fix(&outcome.report, &options, &mut drafts, &mut |_| Ok(()));
                outcome.preview = Some(drafts.into_rewrites());
            }
            Fixing::With(save) => {
                let (last, fixed, fault) = self.fix(&outcome.report, &options, &mut drafts, save);
                (outcome.report, outcome.fixed) = (last.unwrap_or(outcome.report), Some(fixed));
                outcome.report.diagnostics.extend(fault);
            }
        }
        let report = &mut outcome.report;
        report.valid = !report.diagnostics.iter().any(|it| it.is_error() || self.deny_warnings);
        Ok(outcome)
    }

    /// The report after the last change, the faults that were mended, and why a file was not.
    fn fix(
        &self,
        first: &Report,
        options: &Options,
        drafts: &mut Drafts<'_>,
        save: Save<'_>,
    ) -> (Option<Report>, Vec<Diagnostic>, Option<Diagnostic>) {
        let (mut last, mut fixed) = (None, Vec::new());
        for _ in 0..MAX_ROUNDS {
            match drafts.fix(&last.as_ref().unwrap_or(first).diagnostics, save) {
                Ok(mended) if mended.is_empty() => break,
                Ok(mended) => fixed.extend(mended),
                Err(fault) => return (last, fixed, Some(fault)),
            }
            last = Some(self.round(options, drafts));
        }
        (last, fixed, None)
    }

    fn round(&self, options: &Options, drafts: &mut Drafts<'_>) -> Report {
        let plain =
            self.paths.chunks(if self.each { 1 } else { usize::MAX }).map(|paths| (paths, false));
        let all = plain.chain(self.kustomize.chunks(1).map(|folder| (folder, true)));
        let is_one_of_several = all.clone().count() > 1;
        Report::merge(all.map(|(paths, is_rendered)| {
            let mut report = match is_rendered {
                true => rendered::check(&paths[0], options, drafts),
                false => gather::check(paths, self.only_ours, options, drafts),
            };
            let cluster = escape(&paths[0].to_string_lossy(), 1024);
            for found in &mut report.diagnostics {
                if is_one_of_several && found.location.is_none() && found.code != Code::Io {
                    found.message = format!("in {cluster}: {}", found.message);
                }
            }
            report
        }))
    }
}

//! The result of `check`, in each of its formats.

mod ci;
mod diff;

use std::io::{IsTerminal, Write};

use bootc_config::internal::check::{Outcome, Verdict};

use bootc_config::{Code, Report};
use serde::Serialize;

use crate::judge::Exit;
use crate::print::escape;
use crate::print::{count, json, log, print, underlined};
use crate::snapshot::KIND;

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Format {
    Text,
    Json,
    Github,
    Sarif,
}

#[derive(Serialize)]
struct WithDiff<'o> {
    #[serde(flatten)]
    outcome: &'o Outcome,
    #[serde(skip_serializing_if = "Option::is_none")]
    diff: Option<String>,
}

pub fn show(outcome: &Outcome, format: Format, exit: Exit) {
    let (report, diff) = (&outcome.report, outcome.preview.as_deref().map(diff::unified));
    let mended: String =
        outcome.fixed.iter().flatten().map(|fault| format!("fixed {fault}\n")).collect();
    let clusters: String = outcome.clusters.iter().map(verdict).collect();
    let text = || underlined(&report.diagnostics) + &clusters + &summary(report, true);
    match format {
        Format::Json => {
            let diff = diff.map(|diff| String::from_utf8_lossy(&diff).into());
            print(&json(&WithDiff { outcome, diff }));
        }
        Format::Sarif => print(&json(&ci::sarif(outcome, exit != Exit::CouldNotRun))),
        Format::Github => print(&(ci::github(outcome) + &summary(report, false))),
        Format::Text if exit == Exit::CouldNotRun => {
            log(&(mended + &underlined(&report.diagnostics) + &clusters))
        }
        // Standard output is then fit for `git apply`.
        Format::Text if let Some(diff) = &diff => {
            log(&text());
            patch(diff);
        }
        Format::Text => print(&(mended + &text())),
    }
}

/// A pipe gets the very bytes, and a terminal only those that cannot control it.
fn patch(diff: &[u8]) {
    let mut out = std::io::stdout().lock();
    if out.is_terminal() {
        let is_unsafe = |c: char| c.is_control() && !"\t\n".contains(c);
        print(&String::from_utf8_lossy(diff).replace("\r\n", "\n").replace(is_unsafe, "\u{fffd}"));
    } else if let Err(error) = out.write_all(diff).and_then(|()| out.flush()) {
        log(&format!("error: cannot write the result: {error}\n"));
        std::process::exit(Exit::CouldNotRun as i32);
    }
}

fn verdict(Verdict { path, valid, errors, warnings }: &Verdict) -> String {
    let word = if *valid { "valid" } else { "invalid" };
    format!("{path}: {word} ({}, {})\n", count(*errors, "error"), count(*warnings, "warning"))
}

/// The verdict. GitHub would obey `##[command]` anywhere in a line, so it is not shown file names.
fn summary(report: &Report, with_names: bool) -> String {
    let errors = report.diagnostics.iter().filter(|diagnostic| diagnostic.is_error()).count();
    let is_partial = report.diagnostics.iter().any(|it| {
        matches!(it.code, Code::NoInput | Code::NotRendered | Code::Skipped | Code::Unused)
    });
    let verdict = match &report.configs[..] {
        _ if !report.valid => format!(
            "invalid: {}, {}",
            count(errors, "error"),
            count(report.diagnostics.len() - errors, "warning")
        ),
        [] if is_partial => format!("no {KIND} was checked"),
        [] => format!("valid: no {KIND}, so the defaults apply"),
        [config] if with_names => {
            format!("valid: \"{}\" in {}", config.name, escape(&config.file, 1024))
        }
        configs => format!("valid: {}", count(configs.len(), "configuration")),
    };
    let summary = &report.summary;
    let cel = if summary.skipped_cel { "; the CRD's CEL rules were not run" } else { "" };
    format!(
        "{verdict} ({} checked, {} skipped{cel})\n",
        count(summary.checked_files, "file"),
        summary.skipped_files
    )
}

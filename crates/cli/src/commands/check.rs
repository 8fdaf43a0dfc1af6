//! `check`: the offline verdict on files.

use std::io::IsTerminal;
use std::path::PathBuf;

use bootc_config::internal::check::{Limits, Options};
use bootc_config::internal::installed::Crd;
use bootc_config::internal::text::escape;
use bootc_config::{Code, Diagnostic, Report};
use serde::Serialize;

use crate::judge::Exit;
use crate::print::check as formats;
use crate::print::{self, log, print};
use crate::read::files::{gather, render, walk};
use crate::read::input::{self, STDIN};
use crate::snapshot::Faults;
use crate::write::files::Drafts;

/// A fix can uncover another, as a misspelt section hides its fields. No chain is this long.
const MAX_ROUNDS: usize = 16;

#[derive(clap::Args)]
pub struct Args {
    /// Files, folders, or - for standard input, which is the default. Together they count as one cluster
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Render this folder with kustomize or kubectl, and check it as a cluster of its own
    #[arg(short, long, value_name = "DIR")]
    kustomize: Vec<PathBuf>,
    /// Count each PATH as a cluster of its own
    #[arg(long)]
    each: bool,
    #[command(flatten)]
    walk: walk::WalkArgs,
    /// Apply these policy settings: bare, in our policy's manifest, or in our chart's values
    #[arg(long, value_name = "FILE")]
    settings: Option<PathBuf>,
    /// Check status, and the fields that this release does not know, against this CRD. Its CEL rules are not run
    #[arg(long, value_name = "FILE")]
    crd: Option<PathBuf>,
    /// Fail if a cluster has no configuration
    #[arg(long)]
    require_config: bool,
    /// Fail on warnings too
    #[arg(long)]
    deny_warnings: bool,
    /// Make the fixes that are certain, in place, and check again
    #[arg(long)]
    fix: bool,
    /// With --fix, show the changes and make none
    #[arg(long, requires = "fix")]
    diff: bool,
    /// How to print the result
    #[arg(short, long, default_value = "text")]
    output: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Github,
    Sarif,
}

#[derive(Default, Serialize)]
struct Outcome {
    #[serde(flatten)]
    report: Report,
    /// The faults that `--fix` mended.
    #[serde(skip_serializing_if = "Option::is_none")]
    fixed: Option<Faults>,
    #[serde(skip_serializing_if = "Option::is_none")]
    diff: Option<String>,
}

pub fn run(mut args: Args) -> Exit {
    if args.paths.is_empty() && args.kustomize.is_empty() {
        args.paths.push(STDIN.into());
    }
    let (mut outcome, mut exit) = match options(&args).map(|options| check(&args, &options)) {
        Ok(outcome) => {
            let exit = Exit::of(&outcome.report.diagnostics);
            (outcome, exit)
        }
        Err(faults) => {
            (Outcome { report: Report::failure(faults), ..Outcome::default() }, Exit::CouldNotRun)
        }
    };
    if args.deny_warnings && !outcome.report.diagnostics.is_empty() {
        exit = exit.max(Exit::Fault);
    }
    outcome.report.valid = exit == Exit::Fine;
    let report = &outcome.report;
    let mended: String =
        outcome.fixed.iter().flatten().map(|fault| format!("fixed {fault}\n")).collect();
    let text = || print::underlined(&report.diagnostics) + &formats::summary(report, true);
    match args.output {
        Format::Json => print(&print::json(&outcome)),
        Format::Sarif => print(&print::json(&formats::sarif(report, exit != Exit::CouldNotRun))),
        Format::Github => {
            print(&(formats::github(&report.diagnostics) + &formats::summary(report, false)))
        }
        Format::Text if exit == Exit::CouldNotRun => {
            log(&(mended + &print::underlined(&report.diagnostics)))
        }
        // Standard output is then fit for `git apply`.
        Format::Text if let Some(diff) = &outcome.diff => {
            log(&text());
            print(diff);
        }
        Format::Text => print(&(mended + &text())),
    }
    exit
}

fn options(args: &Args) -> Result<Options, Faults> {
    let usage = |message, help| Err(vec![Diagnostic::error(Code::Io, message).help(help)]);
    let reads_stdin = args.paths.iter().any(|path| path == STDIN);
    if usize::from(reads_stdin)
        + args.settings.iter().chain(&args.crd).filter(|path| *path == STDIN).count()
        > 1
    {
        return usage(
            "standard input cannot be read twice",
            "put the settings or the CRD in a file",
        );
    }
    if reads_stdin && std::io::stdin().is_terminal() {
        return usage("nothing to check", "name a file or folder, or pipe manifests in");
    }
    if reads_stdin && args.fix {
        return usage("--fix cannot change standard input", "name the files or folders to fix");
    }
    let limits = args
        .settings
        .as_ref()
        .map(|path| input::read(path).and_then(|(name, text)| Limits::from_file(&name, &text)));
    let crd = args
        .crd
        .as_ref()
        .map(|path| input::read(path).and_then(|(name, text)| Crd::from_file(&name, &text)));
    Ok(Options {
        limits: limits.transpose()?,
        crd: crd.transpose()?,
        require_config: args.require_config,
    })
}

fn check(args: &Args, options: &Options) -> Outcome {
    let clusters = || args.paths.chunks(if args.each { 1 } else { usize::MAX });
    let round = |drafts: &mut Drafts| {
        let files = clusters().map(|paths| (paths, false));
        let all = files.chain(args.kustomize.chunks(1).map(|folder| (folder, true)));
        let is_one_of_several = all.clone().count() > 1;
        Report::merge(all.map(|(paths, is_rendered)| {
            let mut report = match is_rendered {
                true => render::check(&paths[0], options, drafts),
                false => gather::check(paths, &args.walk, options, drafts),
            };
            let unplaced = report
                .diagnostics
                .iter_mut()
                .filter(|it| is_one_of_several && it.location.is_none() && it.code != Code::Io);
            unplaced.for_each(|it| {
                it.message =
                    format!("in {}: {}", escape(&paths[0].to_string_lossy(), 1024), it.message)
            });
            report
        }))
    };
    let mut drafts = Drafts::new(args.fix);
    let mut report = round(&mut drafts);
    if !args.fix {
        return Outcome { report, ..Outcome::default() };
    }
    let (before, mut fixed) = (report.clone(), Faults::new());
    for _ in 0..MAX_ROUNDS {
        let mended = drafts.fix(&report.diagnostics);
        if mended.is_empty() {
            break;
        }
        if let Some(Err(faults)) = (!args.diff).then(|| drafts.save()) {
            report.diagnostics.extend(faults);
            break;
        }
        fixed.extend(mended);
        report = round(&mut drafts);
    }
    match args.diff {
        true => Outcome { report: before, fixed: None, diff: Some(drafts.diff()) },
        false => Outcome { report, fixed: Some(fixed), diff: None },
    }
}

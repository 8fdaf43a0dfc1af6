//! `check`: the offline verdict on files.

use std::collections::HashSet;
use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use bootc_config::internal::resource::KIND;
use bootc_config::internal::text::escape;
use bootc_config::{Checker, Code, Diagnostic, PolicySettings, Report};

use crate::input::{self, STDIN};
use crate::output::{self, Exit, print};

#[derive(clap::Args)]
pub struct Args {
    /// Files, folders, or - for standard input. Together they count as one cluster
    #[arg(value_name = "PATH", default_value = STDIN)]
    paths: Vec<PathBuf>,
    /// Apply these policy settings: bare, or in a ClusterAdmissionPolicy
    #[arg(long, value_name = "FILE")]
    settings: Option<PathBuf>,
    /// Fail on warnings too
    #[arg(long)]
    deny_warnings: bool,
    /// How to print the result
    #[arg(short, long, default_value = "text")]
    output: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Github,
}

pub fn run(args: &Args) -> Exit {
    let (mut report, mut exit) = match settings(args) {
        Ok(settings) => check(&args.paths, settings),
        Err(faults) => (Report::failure(faults), Exit::CouldNotRun),
    };
    if args.deny_warnings && !report.diagnostics.is_empty() {
        exit = exit.max(Exit::Fault);
    }
    report.valid = exit == Exit::Fine;
    match args.output {
        Format::Json => print(&output::json(&report)),
        Format::Github => print(&(output::github(&report.diagnostics) + &summary(&report))),
        Format::Text if exit == Exit::CouldNotRun => {
            output::log(&output::underlined(&report.diagnostics))
        }
        Format::Text => print(&(output::underlined(&report.diagnostics) + &summary(&report))),
    }
    exit
}

fn settings(args: &Args) -> Result<PolicySettings, Vec<Diagnostic>> {
    let reads_stdin = args.paths.iter().any(|path| path == Path::new(STDIN));
    let usage = |message, help| Err(vec![Diagnostic::error(Code::Io, message).help(help)]);
    match &args.settings {
        _ if reads_stdin && std::io::stdin().is_terminal() => {
            usage("nothing to check", "name a file or folder, or pipe manifests in")
        }
        Some(path) if reads_stdin && path == Path::new(STDIN) => {
            usage("standard input cannot be read twice", "put the settings in a file")
        }
        Some(path) => input::read(path)
            .and_then(|(name, contents)| PolicySettings::from_file(&name, &contents)),
        None => Ok(PolicySettings::default()),
    }
}

fn check(paths: &[PathBuf], settings: PolicySettings) -> (Report, Exit) {
    let mut checker = Checker::new(settings);
    let mut unread = Vec::new();
    let mut seen = HashSet::new();
    for file in paths.iter().flat_map(|path| input::files(path)) {
        // A file that is named twice, or that is also linked to, is not a second configuration.
        if file.as_ref().is_ok_and(|file| !seen.insert(file.canonicalize().unwrap_or(file.clone())))
        {
            continue;
        }
        match file.and_then(|file| input::read(&file)) {
            Ok((name, contents)) => checker.add(&name, &contents),
            Err(faults) => unread.extend(faults),
        }
    }
    let mut report = checker.finish();
    report.diagnostics.extend(unread);
    let exit = Exit::of(&report.diagnostics);
    (report, exit)
}

fn summary(report: &Report) -> String {
    let errors = report.diagnostics.iter().filter(|diagnostic| diagnostic.is_error()).count();
    let count =
        |count: usize, noun: &str| format!("{count} {noun}{}", if count == 1 { "" } else { "s" });
    match report.configs.first() {
        _ if !report.valid => format!(
            "invalid: {}, {}\n",
            count(errors, "error"),
            count(report.diagnostics.len() - errors, "warning")
        ),
        Some(config) => format!("valid: \"{}\" in {}\n", config.name, escape(&config.file, 1024)),
        None => format!("valid: no {KIND}, so the defaults apply\n"),
    }
}

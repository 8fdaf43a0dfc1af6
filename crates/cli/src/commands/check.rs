//! `check`: the offline verdict on files.

use std::io::IsTerminal;
use std::path::PathBuf;

use bootc_config::internal::check::{Fixing, LoadRestrictor, Outcome, Rendering, Request, STDIN};
use bootc_config::{Code, Diagnostic};

use crate::judge::Exit;
use crate::print::check::{Format, show};
use crate::read::files::Disk;
use crate::snapshot::Faults;
use crate::write::files::save;

#[derive(clap::Args)]
pub struct Args {
    /// Files, folders, or - for standard input, which is the default. Together they count as one cluster, unless a folder lists its clusters in .bootc-config.yaml
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Render this folder with kustomize or kubectl, and check it as a cluster of its own
    #[arg(short, long, value_name = "DIR")]
    kustomize: Vec<PathBuf>,
    /// As for kustomize. Flux repositories often need LoadRestrictionsNone
    #[arg(long, value_name = "RESTRICTOR", value_parser = LoadRestrictor::NAMES)]
    load_restrictor: Option<String>,
    /// As for kustomize: run Helm for a kustomization's helmCharts
    #[arg(long)]
    enable_helm: bool,
    /// Count each PATH as a cluster of its own
    #[arg(long)]
    each: bool,
    /// Leave out the files and folders that match, as a line of .gitignore would
    #[arg(long, value_name = "GLOB")]
    exclude: Vec<String>,
    /// Do not honour .gitignore files
    #[arg(long)]
    no_ignore: bool,
    /// Skip named files that hold nothing of ours, as in a folder, and judge no default on them. The pre-commit hook passes this
    #[arg(long)]
    only_ours: bool,
    /// Apply these policy settings: bare, in our policy's manifest, in our chart's values, or in a Flux HelmRelease or Argo CD Application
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

pub fn run(args: Args) -> Exit {
    let format = args.output;
    let (outcome, least) = match check(args) {
        Ok(outcome) if outcome.report.valid => (outcome, Exit::Fine),
        Ok(outcome) => (outcome, Exit::Fault),
        Err(faults) => (Outcome::failure(faults), Exit::CouldNotRun),
    };
    let exit = Exit::of(&outcome.report.diagnostics).max(least);
    show(&outcome, format, exit);
    exit
}

fn check(args: Args) -> Result<Outcome, Faults> {
    let has_input = !args.paths.is_empty() || !args.kustomize.is_empty();
    let request = Request {
        paths: if has_input { args.paths } else { vec![STDIN.into()] },
        kustomize: args.kustomize,
        rendering: Rendering {
            load_restrictor: args
                .load_restrictor
                .and_then(|name| LoadRestrictor::named(&name))
                .unwrap_or_default(),
            enable_helm: args.enable_helm,
        },
        each: args.each,
        only_ours: args.only_ours,
        settings: args.settings,
        crd: args.crd,
        require_config: args.require_config,
        deny_warnings: args.deny_warnings,
    };
    if request.reads_stdin() && std::io::stdin().is_terminal() {
        let fault = Diagnostic::error(Code::Io, "nothing to check");
        return Err(vec![fault.help("name a file or folder, or pipe manifests in")]);
    }
    let fixing = match (args.fix, args.diff) {
        (false, _) => Fixing::Off,
        (true, true) => Fixing::Preview,
        (true, false) => Fixing::With(&mut save),
    };
    request.run(&Disk::new(&args.exclude, !args.no_ignore)?, fixing)
}

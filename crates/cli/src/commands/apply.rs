//! `apply`: creates or updates the one configuration.

use std::path::PathBuf;

use bootc_config::internal::edit::Edit;
use clap::ArgGroup;
use serde_json::json;

use super::cluster::{ClusterArgs, parse_name, parse_wait};
use super::rollout;
use crate::judge::{self, Exit};
use crate::print::apply::{Outcome, failure};
use crate::print::{self, Format, log, print};
use crate::read;
use crate::read::cluster::Reader;
use crate::snapshot::{Faults, Stored};
use crate::write::config;

#[derive(clap::Args)]
#[command(group = ArgGroup::new("change").required(true).multiple(true))]
pub struct Args {
    /// A manifest or a backup, or - for standard input
    #[arg(short, long, group = "change")]
    file: Option<PathBuf>,
    /// Set a field below spec to a YAML value, such as daemon.statusPollPeriodSeconds=60
    #[arg(long, value_name = "PATH=VALUE", group = "change")]
    set: Vec<String>,
    /// Return a field to its default
    #[arg(long, value_name = "PATH", group = "change")]
    unset: Vec<String>,
    /// Return each of our fields that is not named to its default
    #[arg(long, group = "change")]
    replace: bool,
    /// With --replace, also remove the fields of a newer CRD, so that spec is exactly what is given
    #[arg(long, requires = "replace")]
    prune: bool,
    /// Then restart the workloads that need it, as the rollout command does
    #[arg(long)]
    rollout: bool,
    /// With --rollout, how long to wait for the pods; 0 does not wait [default: 10m]
    #[arg(long, value_name = "DURATION", requires = "rollout", value_parser = parse_wait)]
    wait: Option<std::time::Duration>,
    /// With --rollout, as for the rollout command
    #[arg(long, requires = "rollout")]
    force: bool,
    /// Show the server's result as a diff, and store nothing
    #[arg(long)]
    dry_run: bool,
    /// The namespace of bootc-operator's workloads [default: any]
    #[arg(short, long, value_parser = parse_name)]
    namespace: Option<String>,
    /// How to print the result
    #[arg(short, long, default_value = "text")]
    output: Format,
    #[command(flatten)]
    cluster: ClusterArgs,
}

pub async fn run(args: Args) -> Exit {
    let aim = args.cluster.aim();
    let (reader, written, mut outcome) = match apply(&args).await {
        Ok(applied) => applied,
        Err(faults) => {
            match args.output {
                Format::Json => {
                    print(&print::json(&json!({"action": "failed", "diagnostics": faults})))
                }
                Format::Text => log(&print::underlined(&faults)),
            }
            return Exit::of(&faults);
        }
    };
    if args.output == Format::Text {
        log(&print::underlined(&outcome.diagnostics));
        print(&outcome.text(&aim, args.namespace.as_deref()));
    }
    if args.rollout {
        let Args { dry_run, wait, force, namespace, .. } = args;
        let options = rollout::Options { dry_run, wait, force, namespace };
        outcome.rollout =
            Some(rollout::roll(reader, &aim, &options, dry_run.then_some(written)).await);
    }
    match (args.output, &outcome.rollout) {
        (Format::Json, _) => print(&print::json(&outcome)),
        (Format::Text, rolled) => rolled.iter().for_each(|rolled| rolled.print()),
    }
    outcome.rollout.map_or(Exit::Fine, |rolled| Exit::of(&rolled.diagnostics))
}

fn requested(args: &Args) -> Result<Edit, Faults> {
    let mut edit = Edit::default();
    (edit.replace, edit.prune) = (args.replace, args.prune);
    let file =
        args.file.as_ref().map(|path| read::file(path, |name, text| edit.read_file(name, text)));
    let mut faults = file.and_then(Result::err).unwrap_or_default();
    faults.extend(args.set.iter().filter_map(|assignment| edit.set(assignment).err()));
    faults.extend(args.unset.iter().filter_map(|path| edit.unset(path).err()));
    if faults.is_empty() { Ok(edit) } else { Err(faults) }
}

async fn apply(args: &Args) -> Result<(Reader, Stored, Outcome), Faults> {
    let (edit, aim) = (requested(args)?, args.cluster.aim());
    let reached = async {
        let api = args.cluster.connect().await?;
        let stored = config::once_served(&api, args.cluster.timeout).await?;
        let reader = Reader::new(api).await;
        // Without the right to read the CRD, the API server is the judge of a newer field.
        match reader.definition.as_ref().err().filter(|unread| !unread.is_forbidden()) {
            Some(unread) => Err(unread.faults().to_vec()),
            None => Ok((reader, stored)),
        }
    };
    // A misspelt name is the likelier fault, and can be told without a cluster.
    let (reader, stored) =
        reached.await.map_err(|faults: Faults| edit.check(None).err().unwrap_or(faults))?;
    let mut cluster = reader.start();
    edit.check(cluster.crd())?;
    let written = config::write(&reader.api, &edit, stored, args.dry_run).await;
    let written = written.map_err(|cause| failure(cause, &edit, &aim))?;
    let effect = judge::apply::effect(written.old.as_ref(), &written.new, cluster.precedence());
    for component in effect.due.iter().filter(|_| !args.rollout) {
        cluster.searches.push(reader.api.search(component, args.namespace.as_deref()).await);
    }
    let outcome = Outcome::new(&edit, &written, effect, &cluster.searches, &aim);
    Ok((reader, written.new, outcome))
}

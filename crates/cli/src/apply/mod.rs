//! `apply`: creates or updates the one configuration.

mod managers;
mod write;

use std::path::PathBuf;

use bootc_config::internal::edit::{Change, Edit, changes};
use bootc_config::internal::installed::Crd;
use bootc_config::internal::resource::{COMPONENTS, Component, KIND};
use bootc_config::internal::text::{escape, faults_in};
use bootc_config::{Code, Diagnostic};
use clap::ArgGroup;
use serde::Serialize;
use serde_json::json;

use crate::cluster::api::{self, Api, ClusterArgs};
use crate::cluster::resource::Stored;
use crate::cluster::workloads::Found;
use crate::judge::Exit;
use crate::print::{self, Format, log, print};
use crate::read::input;
use crate::rollout;
use crate::snapshot::Faults;
use write::Written;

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
    #[arg(long, value_name = "DURATION", requires = "rollout", value_parser = rollout::patience)]
    wait: Option<std::time::Duration>,
    /// With --rollout, as for the rollout command
    #[arg(long, requires = "rollout")]
    force: bool,
    /// Show the server's result as a diff, and store nothing
    #[arg(long)]
    dry_run: bool,
    /// The namespace of bootc-operator's workloads [default: any]
    #[arg(short, long, value_parser = api::name)]
    namespace: Option<String>,
    /// How to print the result
    #[arg(short, long, default_value = "text")]
    output: Format,
    #[command(flatten)]
    cluster: ClusterArgs,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Outcome {
    name: String,
    /// `created`, `updated` or `unchanged`.
    action: &'static str,
    dry_run: bool,
    values: Vec<Change>,
    /// The fields of a newer CRD that `--replace` left as they were.
    kept: Vec<String>,
    restart: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    rollout: Option<rollout::Outcome>,
    diagnostics: Vec<Diagnostic>,
}

pub async fn run(args: Args) -> Exit {
    let (api, written, mut outcome) = match apply(&args).await {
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
        print(&text(&outcome, &args));
    }
    if args.rollout {
        let options = rollout::Options {
            dry_run: args.dry_run,
            wait: args.wait,
            force: args.force,
            namespace: args.namespace.clone(),
        };
        outcome.rollout = Some(
            rollout::roll(&api, &args.cluster, &options, args.dry_run.then_some(written)).await,
        );
    }
    match (args.output, &outcome.rollout) {
        (Format::Json, _) => print(&print::json(&outcome)),
        (Format::Text, Some(rolled)) => rolled.print(),
        (Format::Text, None) => {}
    }
    outcome.rollout.map_or(Exit::Fine, |rolled| rolled.exit())
}

fn requested(args: &Args) -> Result<Edit, Faults> {
    let mut edit = Edit::default();
    (edit.replace, edit.prune) = (args.replace, args.prune);
    let file = args.file.iter().map(|path| {
        input::read(path).and_then(|(name, contents)| edit.read_file(&name, &contents))
    });
    let mut faults: Faults = file.filter_map(Result::err).flatten().collect();
    faults.extend(args.set.iter().filter_map(|assignment| edit.set(assignment).err()));
    faults.extend(args.unset.iter().filter_map(|path| edit.unset(path).err()));
    if faults.is_empty() { Ok(edit) } else { Err(faults) }
}

async fn apply(args: &Args) -> Result<(Api, Stored, Outcome), Faults> {
    let edit = requested(args)?;
    let reached = async {
        let api = args.cluster.connect().await?;
        let stored = write::once_served(&api, args.cluster.timeout).await?;
        Ok((api.crd().await?, api, stored))
    };
    // A misspelt name is the likelier fault, and can be told without a cluster.
    let (crd, api, stored) =
        reached.await.map_err(|faults: Faults| edit.check(None).err().unwrap_or(faults))?;
    edit.check(crd.as_ref())?;
    let written = write::run(&api, &edit, stored, args).await?;
    let mut outcome = describe(&edit, &written, args);
    for component in
        COMPONENTS.iter().filter(|it| !args.rollout && is_due(it, &written, crd.as_ref()))
    {
        let (found, kubectl) = (
            Found::search(&api, component, args.namespace.as_deref()).await,
            args.cluster.command("kubectl"),
        );
        outcome.restart.extend(
            found.workloads.iter().map(|workload| workload.command(&kubectl, "rollout restart")),
        );
        if found.is_blind() {
            let (namespace, Component { workload_kind, workload, .. }) =
                (found.assumed_namespace(), component);
            outcome.restart.push(format!(
                "{kubectl} -n {namespace} rollout restart {workload_kind}/{workload}"
            ));
        }
        outcome
            .diagnostics
            .extend(found.remark().map(|remark| Diagnostic::warning(Code::Workloads, remark)));
    }
    Ok((api, written.new, outcome))
}

/// Whether a component must restart. A section that we do not know may be read by any.
fn is_due(component: &Component, Written { old, new, .. }: &Written, crd: Option<&Crd>) -> bool {
    let old = old.as_ref().map(|old| &old.json);
    let concerns = |change: &Change| {
        let section = change.path.split('.').next();
        section == Some(component.key) || COMPONENTS.iter().all(|other| section != Some(other.key))
    };
    // Where the resource beats a flag, stating a default is a change too.
    let is_stated = |object: Option<&serde_json::Value>, key| {
        object.is_some_and(|it| !it["spec"][component.key][key].is_null())
    };
    let restates = || {
        component
            .fields()
            .any(|field| is_stated(old, field.key) != is_stated(Some(&new.json), field.key))
    };
    changes(old, &new.json).iter().any(|change| change.is_change() && concerns(change))
        || crd.is_some_and(|crd| !crd.is_implemented()) && restates()
}

fn describe(edit: &Edit, written: &Written, args: &Args) -> Outcome {
    let name = escape(written.new.name(), 253);
    // The server has accepted the fields that we do not know, so they are no typos.
    let mut diagnostics: Faults = edit
        .warnings
        .iter()
        .filter(|warning| warning.code != Code::UnknownField)
        .cloned()
        .collect();
    if let Some(asked) = edit.name().filter(|asked| *asked != name) {
        let message =
            format!("the cluster's configuration is called \"{name}\", and keeps that name");
        let help = format!("to call it \"{asked}\", back it up, delete it and apply again");
        diagnostics
            .push(Diagnostic::warning(Code::NotRestored, message).path("metadata.name").help(help));
    }
    // We print the restarts ourselves, and know the cluster better than the policy does.
    let relayed = written
        .warnings
        .iter()
        .filter(|text| !matches!(faults_in(text)[..], [(Code::RestartRequired, _), ..]));
    diagnostics.extend(relayed.map(|text| Diagnostic::warning(Code::ServerWarning, text)));

    let (old, new) = (written.old.as_ref().map(|old| &old.json), &written.new.json);
    let values = changes(old, new);
    diagnostics.extend(written.old.iter().flat_map(|old| managers::warnings(old, &values)));
    let same = |pointer| old.and_then(|old| old.pointer(pointer)) == new.pointer(pointer);
    let action = match &written.old {
        None => "created",
        Some(_)
            if ["/spec", "/metadata/labels", "/metadata/annotations", "/metadata/finalizers"]
                .into_iter()
                .all(same) =>
        {
            "unchanged"
        }
        Some(_) => "updated",
    };
    let kept = old.map(|old| edit.kept(old)).unwrap_or_default();
    Outcome {
        name,
        action,
        dry_run: args.dry_run,
        values,
        kept,
        restart: Vec::new(),
        rollout: None,
        diagnostics,
    }
}

fn text(outcome: &Outcome, args: &Args) -> String {
    let Outcome { name, action, dry_run, .. } = outcome;
    let mut text =
        format!("{KIND} \"{name}\" {action}{}\n", if *dry_run { " (dry run)" } else { "" });
    for value in &outcome.values {
        let path = &value.path;
        let [old, new] = [&value.old, &value.new].map(|side| escape(&side.to_string(), 200));
        text += &match (value.is_change(), dry_run) {
            (false, _) => format!("  {path}: {new}\n"),
            (true, false) => format!("  {path}: {old} -> {new}\n"),
            (true, true) => format!("- {path}: {old}\n+ {path}: {new}\n"),
        };
    }
    if !outcome.kept.is_empty() {
        text += &format!(
            "Kept, as this release does not know them; --prune removes them: {}\n",
            outcome.kept.join(", ")
        );
    }
    if !outcome.restart.is_empty() {
        let when = if *dry_run { "would keep" } else { "keep" };
        let namespace =
            args.namespace.iter().map(|namespace| format!(" -n {namespace}")).collect::<String>();
        text += &format!(
            "Running pods {when} the old values. To restart those that need it:\n  {}{namespace}\nOr, with no checks:\n  {}\n",
            args.cluster.command("bootc-config rollout"),
            outcome.restart.join("\n  ")
        );
    }
    text
}

//! `apply`: creates or updates the one configuration.

mod managers;
mod write;

use std::path::PathBuf;

use bootc_config::internal::edit::{Change, Edit, changes};
use bootc_config::internal::resource::{COMPONENTS, KIND, NAMESPACE};
use bootc_config::internal::text::{codes_in, escape};
use bootc_config::{Code, Diagnostic};
use clap::ArgGroup;
use serde::Serialize;
use serde_json::json;

use crate::api::{self, ClusterArgs, Faults, name_of};
use crate::input;
use crate::output::{self, Exit, Format, log, print};

#[derive(clap::Args)]
#[command(group = ArgGroup::new("change").required(true).multiple(true))]
pub struct Args {
    /// A manifest or a backup, or - for standard input
    #[arg(short, long, group = "change")]
    file: Option<PathBuf>,
    /// Set a field below spec, such as daemon.statusPollPeriodSeconds=60
    #[arg(long, value_name = "PATH=VALUE", group = "change")]
    set: Vec<String>,
    /// Return a field to its default
    #[arg(long, value_name = "PATH", group = "change")]
    unset: Vec<String>,
    /// Return every field that is not named to its default
    #[arg(long, group = "change")]
    replace: bool,
    /// Show the server's result as a diff, and store nothing
    #[arg(long)]
    dry_run: bool,
    /// The workloads' namespace, for the restart commands
    #[arg(short, long, default_value = NAMESPACE, value_parser = api::name)]
    namespace: String,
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
    restart: Vec<String>,
    diagnostics: Vec<Diagnostic>,
}

pub async fn run(args: Args) -> Exit {
    let outcome = apply(&args).await;
    match (&outcome, args.output) {
        (Ok(outcome), Format::Json) => print(&output::json(outcome)),
        (Err(faults), Format::Json) => {
            print(&output::json(&json!({"action": "failed", "diagnostics": faults})))
        }
        (Err(faults), Format::Text) => log(&output::underlined(faults)),
        (Ok(outcome), Format::Text) => {
            log(&output::underlined(&outcome.diagnostics));
            print(&text(outcome));
        }
    }
    outcome.map_or_else(|faults| Exit::of(&faults), |_| Exit::Fine)
}

fn requested(args: &Args) -> Result<Edit, Faults> {
    let mut edit = Edit::default();
    edit.replace = args.replace;
    let file = args.file.iter().map(|path| {
        input::read(path).and_then(|(name, contents)| edit.read_file(&name, &contents))
    });
    let mut faults: Faults = file.filter_map(Result::err).flatten().collect();
    faults.extend(args.set.iter().filter_map(|assignment| edit.set(assignment).err()));
    faults.extend(args.unset.iter().filter_map(|path| edit.unset(path).err()));
    if faults.is_empty() { Ok(edit) } else { Err(faults) }
}

async fn apply(args: &Args) -> Result<Outcome, Faults> {
    let edit = requested(args)?;
    let api = args.cluster.connect().await?;
    let written = write::run(&api, &edit, args).await?;

    let name = escape(name_of(&written.new), 253);
    // The server has accepted the fields that we do not know, so they are no slips.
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
    let relayed =
        written.warnings.into_iter().filter(|text| codes_in(text) != [Code::RestartRequired]);
    diagnostics.extend(relayed.map(|text| Diagnostic::warning(Code::ServerWarning, text)));

    let values = changes(written.old.as_ref(), &written.new);
    diagnostics.extend(written.old.iter().flat_map(|old| managers::warnings(old, &values)));
    let touches = |section| {
        values
            .iter()
            .any(|value| value.is_change() && value.path.split('.').next() == Some(section))
    };
    let due = COMPONENTS.iter().filter(|component| touches(component.key));
    let restart = due
        .map(|component| {
            format!("{} {}", args.cluster.command("kubectl"), component.restart(&args.namespace))
        })
        .collect();
    let same = |pointer| {
        written.old.as_ref().and_then(|old| old.pointer(pointer)) == written.new.pointer(pointer)
    };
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
    Ok(Outcome { name, action, dry_run: args.dry_run, values, restart, diagnostics })
}

fn text(outcome: &Outcome) -> String {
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
    if !outcome.restart.is_empty() {
        let when = if *dry_run {
            "These restarts would be due"
        } else {
            "Running pods keep the old values until you restart them"
        };
        text += &format!("{when}:\n  {}\n", outcome.restart.join("\n  "));
    }
    text
}

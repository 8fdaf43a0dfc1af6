//! `rollout`: brings the stored values to the pods, with as few restarts as will do.

mod nodes;
mod plan;
mod progress;
mod wait;

use std::time::{Duration, Instant};

use bootc_config::internal::resource::WorkloadKind;
use bootc_config::internal::text::escape;
use bootc_config::{Code, Diagnostic};
use http::Method;
use serde::Serialize;
use serde::de::IgnoredAny;
use serde_json::json;

use crate::cluster::api::{self, Api, ClusterArgs, parse};
use crate::cluster::resource::Stored;
use crate::cluster::workloads::{CHECKSUM, RESTARTED_FOR};
use crate::judge::Exit;
use crate::print::{self, Format, log, print};
use crate::snapshot::Faults;
use plan::{Need, Step};

const DEFAULT_WAIT: Duration = Duration::from_secs(600);
/// Flux removes what a manager called `kubectl` wrote, which would restart the pods again.
const FIELD_MANAGER: &str = "bootc-config-rollout";

#[derive(clap::Args)]
pub struct Options {
    /// Say what would be restarted, and change nothing
    #[arg(long)]
    pub dry_run: bool,
    /// How long to wait for busy nodes and for the new pods; 0 does not wait [default: 10m]
    #[arg(long, value_name = "DURATION", value_parser = patience)]
    pub wait: Option<Duration>,
    /// Look at the pods even if the checksum is recorded, and restart daemons even while a node is busy
    #[arg(long)]
    pub force: bool,
    /// The namespace of bootc-operator's workloads [default: any]
    #[arg(short, long, value_parser = api::name)]
    pub namespace: Option<String>,
}

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    options: Options,
    /// How to print the result
    #[arg(short, long, default_value = "text")]
    output: Format,
    #[command(flatten)]
    cluster: ClusterArgs,
}

pub fn patience(text: &str) -> Result<Duration, &'static str> {
    match bootc_config::internal::flags::parse_duration(text) {
        Some(0) => Ok(Duration::ZERO),
        _ => api::duration(text).map_err(|_| "write 0, or a time with a unit, such as 90s or 10m"),
    }
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Action {
    /// Nothing was restarted, and nothing needs to be.
    Unchanged,
    /// Or, in a dry run, it would be.
    Restarted,
    /// A restart is due, and was not begun.
    Held,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Entry {
    component: &'static str,
    kind: WorkloadKind,
    namespace: String,
    name: String,
    action: Action,
    /// Why, in words.
    reason: String,
    checksum: String,
    /// How many pods were seen with the values that they would load now, if we looked.
    current_pods: Option<usize>,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Outcome {
    dry_run: bool,
    workloads: Vec<Entry>,
    diagnostics: Faults,
}

impl Outcome {
    pub fn exit(&self) -> Exit {
        Exit::of(&self.diagnostics)
    }

    pub fn print(&self) {
        for Entry { kind, namespace, name, action, reason, current_pods, .. } in &self.workloads {
            let action = match (action, self.dry_run) {
                (Action::Unchanged, _) => "unchanged",
                (Action::Restarted, false) => "restarted",
                (Action::Restarted, true) => "would be restarted",
                (Action::Held, _) => "held back",
            };
            let pods = current_pods
                .filter(|_| action == "restarted")
                .map(|pods| format!("; the new values show in {}", print::count(pods, "pod")));
            print(&format!(
                "{kind}/{name} in {namespace} {action}: {reason}{}\n",
                pods.unwrap_or_default()
            ));
        }
        log(&print::underlined(&self.diagnostics));
    }
}

pub async fn run(args: Args) -> Exit {
    let outcome = match args.cluster.connect().await {
        Ok(api) => roll(&api, &args.cluster, &args.options, None).await,
        Err(diagnostics) => {
            Outcome { dry_run: args.options.dry_run, diagnostics, ..Outcome::default() }
        }
    };
    match args.output {
        Format::Json => print(&print::json(&outcome)),
        Format::Text => outcome.print(),
    }
    outcome.exit()
}

/// `unstored` is the result of a dry run of `apply`, which stands in for what is stored.
pub async fn roll(
    api: &Api,
    cluster: &ClusterArgs,
    options: &Options,
    unstored: Option<Stored>,
) -> Outcome {
    let mut outcome = Outcome { dry_run: options.dry_run, ..Outcome::default() };
    let wait = options.wait.unwrap_or(DEFAULT_WAIT);
    let run = Run {
        api,
        cluster,
        options,
        deadline: (!wait.is_zero() && !options.dry_run).then(|| Instant::now() + wait),
    };
    let steps = match plan::make(api, cluster, options, unstored, &mut outcome.diagnostics).await {
        Ok(steps) => steps,
        Err(faults) => {
            outcome.diagnostics.extend(faults);
            return outcome;
        }
    };
    for step in &steps {
        let (workload, is_due) = (&step.workload, step.need == Need::Restart);
        let mut entry = Entry {
            component: workload.component.key,
            kind: workload.component.workload_kind,
            namespace: escape(&workload.namespace, 63),
            name: escape(&workload.name, 253),
            action: if is_due { Action::Held } else { Action::Unchanged },
            reason: step.reason.clone(),
            checksum: step.expected.checksum.clone(),
            current_pods: step.current_pods,
        };
        // What broke the controller would break the daemons too.
        if outcome.exit() != Exit::Fine && is_due {
            entry.reason += ", but an earlier step failed";
        } else if let Err(faults) = run.take(step, &mut entry).await {
            outcome.diagnostics.extend(faults);
        }
        outcome.workloads.push(entry);
    }
    outcome
}

struct Run<'a> {
    api: &'a Api,
    cluster: &'a ClusterArgs,
    options: &'a Options,
    /// Until when to wait, if at all.
    deadline: Option<Instant>,
}

impl Run<'_> {
    async fn take(&self, step: &Step, entry: &mut Entry) -> Result<(), Faults> {
        let Step { workload, expected, .. } = step;
        let record = json!({"annotations": {CHECKSUM: expected.checksum}});
        match step.need {
            Need::Nothing => return Ok(()),
            Need::Record => return self.patch(step, json!({"metadata": record})).await,
            Need::Restart => {}
        }
        if let Some(cause) = workload.is_manual {
            let fault = Diagnostic::error(
                Code::Held,
                format!("{workload} would restart no pod, as {cause}"),
            );
            return Err(vec![fault.help("change that, or delete its pods yourself")]);
        }
        if workload.component.key == "daemon" && !self.options.force {
            nodes::until_idle(self.api, self.deadline).await?;
            if self.deadline.is_some() {
                // The wait may have been long, so a new pod must still be able to start with these values.
                plan::confirm(self.api, step).await?;
            }
        }
        // Two runs that saw the same workload write the same note, and so cause one restart.
        let note = format!("{} {} {}", expected.checksum, expected.revision, workload.generation);
        let template = json!({"metadata": {"annotations": {RESTARTED_FOR: note}}});
        self.patch(step, json!({"metadata": record, "spec": {"template": template}})).await?;
        (entry.action, entry.current_pods) = (Action::Restarted, None);
        let Some(deadline) = self.deadline else { return Ok(()) };
        let watch = wait::Watch { api: self.api, cluster: self.cluster, step, note, deadline };
        watch.until_done(entry.current_pods.insert(0)).await
    }

    async fn patch(&self, step: &Step, patch: serde_json::Value) -> Result<(), Faults> {
        if self.options.dry_run {
            return Ok(());
        }
        let path = format!("{}?fieldManager={FIELD_MANAGER}", step.workload.path());
        parse::<IgnoredAny>(&self.api.send(Method::PATCH, &path, Some(&patch)).await?).map(drop)
    }
}

//! A rollout's report, and why it waits or stops.

use bootc_config::{Code, Diagnostic};
use serde::Serialize;
use serde_json::json;

use super::pods::{self, first_few, lasting, names, placed, troubles, way_out};
use super::shell::{Aim, word};
use super::workloads::{command, grant, remark, who};
use super::{causes, count, escape, log, print, summary, underlined};
use crate::judge::health::Trouble;
use crate::judge::rollout::{Caveat, Fault, Obstacle};
use crate::judge::survey::{Runs, Standing, Survey};
use crate::snapshot::{
    Activity, Faults, Manual, Pod, Snapshot, Workload, WorkloadKind, WorkloadRef,
};

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    /// Nothing was restarted, and nothing needs to be.
    Unchanged,
    /// Or, in a dry run, it would be.
    Restarted,
    /// A restart is due, and was not begun.
    Held,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Entry {
    #[serde(skip)]
    pub id: WorkloadRef,
    /// The arguments of `apply` that restore what the stale pods ran with.
    #[serde(skip)]
    way_back: String,
    component: &'static str,
    kind: WorkloadKind,
    namespace: String,
    name: String,
    pub action: Action,
    reason: String,
    checksum: String,
    /// How many pods were seen with the values that they would load now, if we looked.
    pub current_pods: Option<usize>,
}

impl Entry {
    pub fn new(survey: &Survey<'_>, action: Action) -> Self {
        let id = survey.workload.id.clone();
        let old = survey.pods.iter().find_map(|(_, standing)| match standing {
            Standing::Stale(Runs::Values(values)) => Some(values),
            _ => None,
        });
        let values =
            id.component.fields().zip(old.into_iter().flatten().zip(&survey.expected.values));
        let changed = values.filter(|(_, (old, new))| old.is_some() && new.is_some() && old != new);
        Self {
            way_back: changed
                .map(|(field, (old, _))| format!(" --set {}={}", field.name, json!(old)))
                .collect(),
            component: id.component.key,
            kind: id.component.workload_kind,
            namespace: escape(&id.namespace, 63),
            name: escape(&id.name, 253),
            action,
            reason: pods::survey(survey),
            checksum: survey.expected.target.checksum.clone(),
            current_pods: Some(survey.current().count()),
            id,
        }
    }
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Outcome {
    pub dry_run: bool,
    pub workloads: Vec<Entry>,
    pub diagnostics: Faults,
}

impl Outcome {
    pub fn print(&self) {
        for Entry { id, action, reason, current_pods, .. } in &self.workloads {
            let shown =
                current_pods.map(|pods| format!("; the new values show in {}", count(pods, "pod")));
            let (action, shown) = match action {
                Action::Unchanged => ("unchanged", None),
                Action::Restarted if self.dry_run => ("would be restarted", None),
                Action::Restarted => ("restarted", shown),
                Action::Held => ("held back", None),
            };
            print(&format!("{id} {action}: {reason}{}\n", shown.unwrap_or_default()));
        }
        log(&underlined(&self.diagnostics));
    }
}

pub fn caveat(caveat: &Caveat<'_>) -> Diagnostic {
    let unchecked = |what: &str, faults: &[Diagnostic]| {
        let code = faults.first().map_or(Code::Forbidden, |fault| fault.code);
        let warning =
            Diagnostic::warning(code, format!("could not check {what}: {}", causes(faults)));
        if code == Code::Forbidden {
            warning.help("grant that right, as the chart does for its CronJob")
        } else {
            warning
        }
    };
    match caveat {
        Caveat::Search(search) => Diagnostic::warning(Code::Workloads, remark(search)),
        Caveat::UnreadCrd(unread) => {
            unchecked("whether a flag or the resource wins", unread.faults())
        }
        Caveat::UnreadNodes(unread) => unchecked("the nodes' taints and health", unread.faults()),
        Caveat::UnreadLimits(faults) => unchecked("the deployed limits", faults),
        Caveat::Monitored(faults) => {
            let code = faults.first().map_or(Code::OutOfRange, |fault| fault.code);
            Diagnostic::warning(
                code,
                format!("limits in monitor mode are broken: {}", summary(faults)),
            )
        }
    }
}

pub fn unrecorded(workload: &WorkloadRef, faults: &[Diagnostic]) -> Diagnostic {
    let message = format!("could not record what the logs of {workload} show: {}", causes(faults));
    Diagnostic::warning(Code::NoEvidence, message).help("run this again before they rotate")
}

pub fn contested(workload: &WorkloadRef) -> Diagnostic {
    let message = format!("{workload} changed each time between its reading and its restart");
    Diagnostic::error(Code::Conflict, message)
        .help("find what else is writing it, then run this again")
}

/// As the error of a run that can wait no longer.
pub fn obstacle(obstacle: &Obstacle<'_>, cluster: &Snapshot, aim: &Aim) -> Faults {
    let kubectl = aim.kubectl();
    let late = |workload: &Workload, what: String, help: String| {
        (Code::TimedOut, format!("{} is not done: {what}", workload.id), help)
    };
    let more_time =
        || "the rollout goes on; run this again, or allow more time with --wait".to_owned();
    let (code, message, help) = match obstacle {
        Obstacle::Outage(faults) => return faults.clone(),
        Obstacle::Refusal => (
            Code::Forbidden,
            "a request was refused, as for a moment when an API server starts".into(),
            more_time(),
        ),
        Obstacle::BusyNodes(workload, nodes) => {
            let each = first_few(nodes.iter().map(|node| {
                let activity = match node.activity {
                    Activity::Staging => "Staging",
                    Activity::Draining => "being drained for its reboot",
                    Activity::Rebooting => "Rebooting",
                };
                let since = cluster
                    .age(node.since)
                    .map(|age| format!(", and has not been idle{}", lasting(Some(age))));
                format!("{} is {activity}{}", escape(&node.name, 253), since.unwrap_or_default())
            }));
            let first = word(nodes.first().map_or("", |node| &node.name));
            let help = format!(
                "run this again once no node is busy. If one is stuck, repair or remove it ({kubectl} describe bootcnode {first}), or pass --force"
            );
            (
                Code::Held,
                format!(
                    "{} is held back by {}: {each}",
                    workload.id,
                    count(nodes.len(), "BootcNode")
                ),
                help,
            )
        }
        Obstacle::Taints(workload, all) => {
            let each = first_few(all.iter().map(|(pod, node, taint)| {
                let since = lasting(cluster.age(taint.time_added.or(node.since)));
                format!(
                    "{} has the taint {}:{}{since}",
                    placed(pod),
                    escape(&taint.key, 317),
                    escape(&taint.effect, 20)
                )
            }));
            let message = format!(
                "{} is held back, as a restart would remove daemons that cannot be scheduled again: {each}",
                workload.id
            );
            (Code::Held, message, TAINT_HELP.into())
        }
        Obstacle::Misscheduled(workload, number) => {
            let message = format!(
                "{} is held back, as a restart would remove {} that cannot be scheduled again",
                workload.id,
                count(*number, "daemon")
            );
            (Code::Held, message, TAINT_HELP.into())
        }
        Obstacle::Pods(workload, all) => {
            let (code, message, help) =
                late(workload, troubles(cluster, all), way_out(aim, workload, all));
            (
                if matches!(all[..], [Trouble::Crashing(..), ..]) { Code::Crashed } else { code },
                message,
                help,
            )
        }
        Obstacle::UnderWay(workload, old) if old.is_empty() => late(
            workload,
            "Kubernetes has yet to report that it has made every pod".into(),
            more_time(),
        ),
        Obstacle::UnderWay(workload, old) => late(
            workload,
            format!("{} left to replace ({})", count(old.len(), "old pod"), names(old)),
            more_time(),
        ),
        Obstacle::Starting(workload, pods) => late(
            workload,
            format!("{} still starting ({})", count(pods.len(), "pod"), names(pods)),
            more_time(),
        ),
        Obstacle::Logs(workload, pods, unread) => {
            let help = "run this again once the nodes serve logs; the current kustomize component needs none";
            (Code::NoEvidence, no_log(workload, pods, unread.faults()), help.into())
        }
    };
    vec![Diagnostic::error(code, message).help(help)]
}

const TAINT_HELP: &str =
    "remove the taint, or add a toleration to the DaemonSet; --force gives up those daemons";

fn no_log(workload: &Workload, pods: &[&Pod], faults: &[Diagnostic]) -> String {
    format!(
        "only a log shows what {} of {} runs with, and it cannot be read: {}",
        names(pods),
        workload.id,
        causes(faults)
    )
}

pub fn fault(fault: &Fault<'_>, cluster: &Snapshot, aim: &Aim, entries: &[Entry]) -> Faults {
    let (code, message, help): (_, _, String) = match fault {
        Fault::Diagnosed(faults) => return faults.clone(),
        Fault::Limits(faults) => {
            let held = |it: &Diagnostic| {
                let mut fault = it.clone();
                fault.message = format!(
                    "nothing is restarted into a value that breaks the deployed limits: {}",
                    it.message
                );
                fault
            };
            return faults.iter().map(held).collect();
        }
        Fault::NoWorkload => (
            Code::Workloads,
            "there is no workload of bootc-operator to bring the values to".into(),
            "check --context and --namespace".into(),
        ),
        Fault::MayNotList(workload, access) => {
            let message = format!(
                "a new pod of {} could not start, as {} may not list configurations",
                workload.id,
                who(access)
            );
            (Code::Workloads, message, format!("run: {}", grant(aim, access)))
        }
        Fault::Manual(workload, manual) => {
            let cause = match manual {
                Manual::Paused => "it is paused",
                Manual::OnDelete => "its updateStrategy is OnDelete",
            };
            (
                Code::Held,
                format!("{} would restart no pod, as {cause}", workload.id),
                "change that, or delete its pods yourself".into(),
            )
        }
        Fault::Crashed(workload, pod, crash) => {
            // `rollout undo` would be no way back: a pod loads its values from the resource.
            let help = match entries
                .iter()
                .find(|it| it.id == workload.id && !it.way_back.is_empty())
            {
                Some(entry) => format!(
                    "revert the change where it is kept, or go back now with: {}{} --rollout",
                    aim.ours("apply"),
                    entry.way_back
                ),
                None => format!(
                    "mend what the error names or, if a change caused it, restore the previous configuration; then run: {}",
                    aim.ours("rollout")
                ),
            };
            let under_way = if workload.progress.is_under_way {
                ", and Kubernetes may go on replacing the others"
            } else {
                ""
            };
            let (pod, since) = (placed(pod), lasting(cluster.age(pod.since)));
            (
                Code::Crashed,
                format!(
                    "{pod} of {} has been crashing{since}{under_way}: {}",
                    workload.id,
                    pods::cause(crash)
                ),
                help,
            )
        }
        Fault::ControllerFailing(workload, all) => (
            Code::Held,
            format!(
                "the daemons are held back, as {} is failing: {}",
                workload.id,
                troubles(cluster, all)
            ),
            way_out(aim, workload, all),
        ),
        Fault::Undone(workload, pods) => {
            let message = format!(
                "the restart of {} was undone or overtaken, and {} kept other values",
                workload.id,
                names(pods)
            );
            let help = "run this again. If an owner such as OLM restores the pod template, delete those pods yourself";
            (Code::Conflict, message, help.into())
        }
        Fault::Unmoved(workload, pods) => {
            let message = format!(
                "{} was restarted for these values, and {} still got others",
                workload.id,
                names(pods)
            );
            (Code::Conflict, message, "look for an admission webhook that changes the pods' flags, or for another kubeconfig".into())
        }
        Fault::Silent(workload, pods) => {
            let message =
                format!("nothing shows what {} of {} runs with", names(pods), workload.id);
            let help = format!(
                "no restart is due for that. Use the current kustomize component, whose evidence lasts, or get fresh logs with: {}",
                command(aim, "rollout restart", &workload.id)
            );
            (Code::NoEvidence, message, help)
        }
        Fault::LogsForbidden(workload, pods, unread) => (
            Code::Forbidden,
            no_log(workload, pods, unread.faults()),
            "grant get on pods/log, or use the current kustomize component".into(),
        ),
        Fault::ReadsAFile(workload) => (
            Code::NoEvidence,
            format!("{} loads a file, and not the cluster's configuration", workload.id),
            "remove --file from its command".into(),
        ),
    };
    vec![Diagnostic::error(code, message).help(help)]
}

//! The next step of a rollout. It follows from what the cluster says now, so an interrupted run and
//! a second run need no code of their own.

mod plan;
#[cfg(test)]
mod simulation;
#[cfg(test)]
mod tests;

use bootc_config::{Code, Diagnostic};
pub use plan::{Caveat, Plan};

use super::health::{Trouble, barring_taint, troubles};
use super::survey::{Standing, Survey, is_superseded};
use crate::snapshot::{
    Access, BootcNode, CONTROLLER, Crash, DAEMON, Faults, Manual, Node, Pod, Snapshot, Taint,
    Target, Unread, Workload, WorkloadRef,
};

/// The seconds for which a new container must stay up. The daemon has no readiness probe.
const SETTLE: i64 = 3;

#[derive(Clone, Default)]
pub struct Options {
    pub force: bool,
    pub waits: bool,
    /// The snapshot's [`refusals`] have outlasted those of an API server that is starting.
    pub refusals_last: bool,
    /// The restarts of this run. It is only a fuse, for an owner that undoes each one.
    pub begun: Vec<(WorkloadRef, Target)>,
}

pub enum Step<'s> {
    Done,
    Restart(&'s Workload, Target),
    Wait(Obstacle<'s>),
    Stop(Fault<'s>),
}

/// What may pass by itself.
pub enum Obstacle<'s> {
    Outage(Faults),
    /// Something was refused, which may be the API server's start.
    Refusal,
    BusyNodes(&'s Workload, &'s [BootcNode]),
    /// A restart would remove these daemons for good.
    Taints(&'s Workload, Vec<(&'s Pod, &'s Node, &'s Taint)>),
    /// Likewise for so many, on nodes that could not be read.
    Misscheduled(&'s Workload, usize),
    Pods(&'s Workload, Vec<Trouble<'s>>),
    /// Kubernetes has yet to replace these pods, or to say that it has.
    UnderWay(&'s Workload, Vec<&'s Pod>),
    /// These have just started, or are still loading.
    Starting(&'s Workload, Vec<&'s Pod>),
    Logs(&'s Workload, Vec<&'s Pod>, &'s Unread),
}

/// What waiting will not mend.
pub enum Fault<'s> {
    /// A read failed, or a new pod would.
    Diagnosed(Faults),
    NoWorkload,
    MayNotList(&'s Workload, &'s Access),
    Limits(Faults),
    Manual(&'s Workload, Manual),
    Crashed(&'s Workload, &'s Pod, &'s Crash),
    ControllerFailing(&'s Workload, Vec<Trouble<'s>>),
    /// This run restarted it, and these pods still have other values.
    Undone(&'s Workload, Vec<&'s Pod>),
    /// These pods were made for the stored values, and have others.
    Unmoved(&'s Workload, Vec<&'s Pod>),
    /// These pods do not show their values, and no restart is due for that.
    Silent(&'s Workload, Vec<&'s Pod>),
    /// These pods show their values only in a log that the account may not read.
    LogsForbidden(&'s Workload, Vec<&'s Pod>, &'s Unread),
    ReadsAFile(&'s Workload),
}

pub fn next_step<'s>(cluster: &'s Snapshot, options: &Options) -> Step<'s> {
    // A guard that is skipped for lack of a right must not be skipped for a passing 403.
    if !options.refusals_last && refusals(cluster) > 0 {
        return Step::Wait(Obstacle::Refusal);
    }
    let is_transient = |fault: &Diagnostic| {
        matches!(fault.code, Code::Unreachable | Code::Unavailable | Code::TimedOut)
    };
    match Plan::of(cluster).map_or_else(Step::Stop, |plan| step(cluster, &plan.surveys, options)) {
        Step::Stop(Fault::Diagnosed(faults)) if faults.iter().any(is_transient) => {
            Step::Wait(Obstacle::Outage(faults))
        }
        step => step,
    }
}

/// How many things the API server refused us, or the workloads.
pub fn refusals(cluster: &Snapshot) -> usize {
    let of_workloads = cluster.workloads().flat_map(|workload| {
        let mut log = workload.pods.iter().flatten().filter_map(|pod| pod.log.as_ref().err());
        let access = workload.access.as_ref().and_then(|access| access.missing.as_ref().err());
        [workload.pods.as_ref().err(), access, log.find(|it| it.is_forbidden())]
    });
    let parts = [
        cluster.definition.as_ref().err(),
        cluster.configs.as_ref().err(),
        cluster.nodes.as_ref().err(),
        cluster.bootc_nodes.as_ref().err(),
    ];
    let searches = cluster.searches.iter().map(|search| search.obstacle.as_ref());
    let all = parts
        .into_iter()
        .chain(searches)
        .chain(of_workloads)
        .flatten()
        .chain(cluster.guards.unread());
    let refused = all
        .flat_map(Unread::faults)
        .filter(|it| matches!(it.code, Code::Forbidden | Code::Unauthenticated));
    let denied =
        cluster.workloads().filter_map(|it| it.access.as_ref().filter(|access| access.is_denied()));
    refused.count() + denied.count()
}

/// `surveys` has the controllers first.
fn step<'s>(cluster: &'s Snapshot, surveys: &[Survey<'s>], options: &Options) -> Step<'s> {
    if let Some(due) = surveys.iter().find(|survey| survey.is_due(options.force)) {
        let controllers = surveys.iter().filter(|it| it.workload.id.component == CONTROLLER);
        let mut ahead = controllers.filter(|_| due.workload.id.component == DAEMON);
        let held = ahead.find_map(|controller| hold_daemons(controller, options));
        return held
            .or_else(|| hold(cluster, due, options))
            .unwrap_or(Step::Restart(due.workload, due.expected.target.clone()));
    }
    let mut all: Vec<_> = surveys.iter().filter_map(unfinished).collect();
    if !options.waits {
        all.retain(|step| match step {
            Step::Wait(obstacle) => matches!(obstacle, Obstacle::Logs(..)),
            step => !is_without_evidence(step),
        });
    }
    // A failure ends the wait at once. A lack of evidence ends it when nothing else is left.
    let urgency = |step: &Step<'_>| match step {
        Step::Stop(_) if is_without_evidence(step) => 2,
        Step::Stop(_) => 0,
        _ => 1,
    };
    all.into_iter().min_by_key(urgency).unwrap_or(Step::Done)
}

fn is_without_evidence(step: &Step<'_>) -> bool {
    matches!(step, Step::Stop(Fault::Silent(..) | Fault::ReadsAFile(_)))
}

/// What broke the controller would break the daemons too.
fn hold_daemons<'s>(controller: &Survey<'s>, options: &Options) -> Option<Step<'s>> {
    let Survey { cluster, workload, .. } = *controller;
    match unfinished(controller).filter(|step| !is_without_evidence(step))? {
        Step::Wait(_) if !options.waits => {
            let mut failures = troubles(cluster, workload);
            failures.retain(|trouble| trouble.is_failure(cluster, workload));
            (!failures.is_empty())
                .then_some(Step::Stop(Fault::ControllerFailing(workload, failures)))
        }
        step => Some(step),
    }
}

/// Why a restart that is due must not begin.
fn hold<'s>(cluster: &'s Snapshot, due: &Survey<'s>, options: &Options) -> Option<Step<'s>> {
    let workload = due.workload;
    if let Some(manual) = workload.manual {
        return Some(Step::Stop(Fault::Manual(workload, manual)));
    }
    if options.begun.iter().any(|(id, target)| *id == workload.id && *target == due.expected.target)
    {
        let others = due.with(|standing| matches!(standing, Standing::Stale(_) | Standing::Silent));
        return Some(Step::Stop(Fault::Undone(workload, others.collect())));
    }
    if options.force {
        return None;
    }
    match &cluster.bootc_nodes {
        Err(unread) => return Some(Step::Stop(Fault::Diagnosed(unread.faults().to_vec()))),
        Ok(busy) if !busy.is_empty() => {
            return Some(Step::Wait(Obstacle::BusyNodes(workload, busy)));
        }
        Ok(_) if workload.id.component != DAEMON => return None,
        Ok(_) => {}
    }
    let Ok(nodes) = &cluster.nodes else {
        let count = workload.progress.misscheduled;
        return (count > 0).then_some(Step::Wait(Obstacle::Misscheduled(workload, count)));
    };
    let stranded = |node: &'s Node| {
        let taint = barring_taint(node, &workload.template)?;
        let (pod, _) = due.pods.iter().find(|(pod, _)| pod.node.as_ref() == Some(&node.name))?;
        Some((*pod, node, taint))
    };
    let stranded: Vec<_> = nodes.iter().filter_map(stranded).collect();
    (!stranded.is_empty()).then_some(Step::Wait(Obstacle::Taints(workload, stranded)))
}

/// Nothing only if every desired pod exists, is Ready and is current. No restart is due.
fn unfinished<'s>(survey: &Survey<'s>) -> Option<Step<'s>> {
    let Survey { cluster, workload, .. } = *survey;
    let some = |pods: Vec<&'s Pod>| Some(pods).filter(|pods| !pods.is_empty());
    let others = survey.with(|standing| matches!(standing, Standing::Stale(_) | Standing::Silent));
    if let Some(manual) =
        workload.manual.filter(|_| others.into_iter().any(|pod| is_superseded(pod, workload)))
    {
        return Some(Step::Stop(Fault::Manual(workload, manual)));
    }
    let troubles = troubles(cluster, workload);
    let is_lasting = |pod: &Pod, crash: &Crash| {
        let is_rebooting = cluster.bootc_nodes.iter().flatten().any(|it| it.is_rebooting(pod));
        // A failed load is tried again, and a new pod could start now.
        let failed_to_load = crash.is_init
            || pod.log.as_ref().is_ok_and(|it| it.has_load_fault && it.values.is_none());
        !(is_superseded(pod, workload) || is_rebooting || failed_to_load)
    };
    for trouble in &troubles {
        if let Trouble::Crashing(pod, crash) = *trouble
            && is_lasting(pod, crash)
        {
            return Some(Step::Stop(Fault::Crashed(workload, pod, crash)));
        }
    }
    if !troubles.is_empty() {
        return Some(Step::Wait(Obstacle::Pods(workload, troubles)));
    }
    let old: Vec<_> = survey.with(|_| true).filter(|pod| is_superseded(pod, workload)).collect();
    let is_unseen = !workload.progress.is_reported && survey.pods.is_empty();
    if workload.manual.is_none() && (workload.progress.is_under_way || !old.is_empty()) || is_unseen
    {
        return Some(Step::Wait(Obstacle::UnderWay(workload, old)));
    }
    if workload.template.command.reads_a_file() {
        return Some(Step::Stop(Fault::ReadsAFile(workload)));
    }
    if let Some(pods) = some(survey.stale().collect()) {
        return Some(Step::Stop(Fault::Unmoved(workload, pods)));
    }
    if let Some(unread) = survey.unreadable() {
        let pods = survey.with(|standing| matches!(standing, Standing::Unreadable(_))).collect();
        return Some(match unread.is_forbidden() {
            true => Step::Stop(Fault::LogsForbidden(workload, pods, unread)),
            false => Step::Wait(Obstacle::Logs(workload, pods, unread)),
        });
    }
    let is_starting = |(pod, standing): &&(&Pod, Standing<'_>)| {
        matches!(standing, Standing::Loading)
            || cluster.age(pod.started).is_some_and(|age| age.abs() < SETTLE)
    };
    if let Some(pods) = some(survey.pods.iter().filter(is_starting).map(|(pod, _)| *pod).collect())
    {
        return Some(Step::Wait(Obstacle::Starting(workload, pods)));
    }
    let silent = some(survey.with(|standing| matches!(standing, Standing::Silent)).collect())?;
    Some(Step::Stop(Fault::Silent(workload, silent)))
}

//! Whether every desired pod of a workload is Ready, and runs with what it would load now.

use super::{Check, Finding, Remark, Status};
use crate::judge::expected::Loadable;
use crate::judge::health::{Trouble, troubles};
use crate::judge::survey::{Standing, Survey, is_superseded};
use crate::snapshot::{Faults, Snapshot, State, Workload};

pub enum Fact<'s> {
    /// All of them are [`Trouble::Crashing`].
    Crashing(Vec<Trouble<'s>>),
    Troubles(&'s Workload, Vec<Trouble<'s>>),
    Values(Box<Survey<'s>>, Verdict),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verdict {
    Current,
    NoneRuns,
    NoPod,
    ReadsAFile,
    /// It has no `exec`, and no pod shows a loader's line.
    DoesNotLoad,
    /// Pods are stale, and Kubernetes is replacing them.
    UnderWay,
    /// Pods are stale.
    Stale,
    Unreadable,
    Loading,
    Silent,
}

pub fn findings<'s>(
    cluster: &'s Snapshot,
    workload: &'s Workload,
    loadable: &Result<Loadable<'s>, Faults>,
    check: Check,
) -> Vec<Finding<'s>> {
    let pods = match &workload.pods {
        Ok(pods) => pods,
        Err(unread) => return vec![Finding::unknown(check, unread)],
    };
    let found = |status: Status, fact| status.of(check, super::Fact::Pods(fact));
    let (crashing, others): (Vec<_>, Vec<_>) =
        troubles(cluster, workload).into_iter().partition(|it| matches!(it, Trouble::Crashing(..)));
    let all_crash = !pods.is_empty() && crashing.len() == pods.len();
    let mut all = Vec::from_iter(
        (!crashing.is_empty()).then(|| found(Status::Fault, Fact::Crashing(crashing))),
    );
    if !others.is_empty() && (workload.progress.is_reported || !pods.is_empty()) {
        let is_failure = others.iter().any(|trouble| trouble.is_failure(cluster, workload));
        let status = if is_failure { Status::Fault } else { Status::Warning };
        all.push(found(status, Fact::Troubles(workload, others)));
    }
    match loadable {
        _ if all_crash => {}
        Ok(loadable) => {
            let survey =
                Survey::new(cluster, workload, loadable.expected(&workload.template.command));
            let (status, verdict) = verdict(&survey);
            all.push(found(status, Fact::Values(survey.into(), verdict)));
        }
        Err(faults) => {
            all.push(
                Finding::unknown(check, &faults.clone().into()).remark(Remark::NothingToCompare),
            );
        }
    }
    all
}

fn verdict(survey: &Survey<'_>) -> (Status, Verdict) {
    let (workload, pods) = (survey.workload, &survey.pods);
    let running = || pods.iter().filter(|(pod, _)| matches!(pod.state, State::Running { .. }));
    let any = |wanted: fn(&Standing<'_>) -> bool| running().any(|(_, standing)| wanted(standing));
    if !pods.is_empty() && running().next().is_none() {
        (Status::Fault, Verdict::NoneRuns)
    } else if workload.template.command.reads_a_file() {
        (Status::Warning, Verdict::ReadsAFile)
    } else if !survey.loads() && !any(|it| !matches!(it, Standing::Silent | Standing::Loading)) {
        (Status::Warning, Verdict::DoesNotLoad)
    } else if survey.stale().any(|pod| !is_superseded(pod, workload)) {
        (Status::Warning, Verdict::Stale)
    } else if survey.stale().next().is_some() {
        (Status::Warning, Verdict::UnderWay)
    } else if survey.unreadable().is_some() {
        (Status::Unknown, Verdict::Unreadable)
    } else if any(|standing| matches!(standing, Standing::Silent)) {
        (Status::Unknown, Verdict::Silent)
    } else if any(|standing| matches!(standing, Standing::Loading)) {
        (Status::Unknown, Verdict::Loading)
    } else if pods.is_empty() {
        (Status::Warning, Verdict::NoPod)
    } else {
        (Status::Ok, Verdict::Current)
    }
}

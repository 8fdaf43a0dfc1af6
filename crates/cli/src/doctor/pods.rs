//! Whether every pod of a workload runs with what it would load now.

use super::Doctor;
use super::finding::{Finding, Status};
use crate::cluster::evidence::Expected;
use crate::cluster::pods::State;
use crate::cluster::resource::at_most_one;
use crate::cluster::survey::Survey;
use crate::cluster::workloads::Workload;
use crate::print::shell::word;
use crate::print::{count, some_of};

pub async fn examine(doctor: &Doctor<'_>, id: &str, workload: &Workload) -> Vec<Finding> {
    let mut pods = match workload.pods(&doctor.api).await {
        Ok(pods) => pods,
        Err(faults) => return vec![Finding::unknown(id, &faults)],
    };
    let mut parts = Vec::new();
    let crashing: Vec<_> =
        pods.extract_if(.., |pod| matches!(pod.state, State::Crashing(_))).collect();
    if let Some(first) = crashing.first() {
        let (names, error) = (
            some_of(crashing.iter().map(|pod| &*pod.name)),
            workload.last_error(&doctor.api, first).await,
        );
        let fault = Status::Fault.of(
            id,
            format!("{} in CrashLoopBackOff ({names}): {error}", count(crashing.len(), "pod")),
        );
        parts.push(fault.help("mend what the error names; each pod then starts by itself"));
        if pods.is_empty() {
            return parts;
        }
    }
    let stored = doctor
        .stored
        .as_ref()
        .map_err(Clone::clone)
        .and_then(|all| at_most_one(all).map_err(|fault| vec![fault]));
    match stored.and_then(|stored| Expected::new(workload, stored, doctor.crd.as_ref())) {
        Ok(expected) => {
            workload.read_logs(&doctor.api, &mut pods).await;
            let rollout = doctor.args.cluster.command("bootc-config rollout");
            parts.push(judge(id, workload, &Survey::of(&pods, &expected), &expected, &rollout));
        }
        Err(faults) => parts.push(
            Finding::unknown(id, &faults)
                .assuming("so it is not known what a new pod would load", false),
        ),
    }
    parts
}

fn judge(
    id: &str,
    workload: &Workload,
    survey: &Survey<'_>,
    expected: &Expected,
    rollout: &str,
) -> Finding {
    let message = survey.describe(expected);
    // With the checksum recorded, rollout would not look at the pods.
    let is_recorded = workload.checksum.as_ref() == Some(&expected.checksum);
    let fix = format!(
        "{rollout} -n {}{}",
        word(&workload.namespace),
        if is_recorded { " --force" } else { "" }
    );
    let shows_nothing = survey.current.is_empty() && survey.stale.is_empty();
    let is_silent = shows_nothing && survey.unknown.iter().all(|(_, cause)| cause.is_none());
    if shows_nothing && survey.unknown.is_empty() && !survey.pending.is_empty() {
        Status::Fault
            .of(id, format!("no pod runs: {message}"))
            .help("kubectl describe pod says more")
    } else if workload.reads_a_file() {
        Status::Warning
            .of(id, format!("{workload} loads a file, and not the cluster's configuration"))
            .help("remove --file from its command")
    } else if is_silent && !workload.has_exec() {
        let message = format!(
            "{workload} shows no sign of reading the configuration: it does not run under exec, and no pod's log starts with a loader's line"
        );
        Status::Warning.of(id, message).help("put bootc-config exec before it with our kustomize component; if it has its own loader, restart it for a fresh log")
    } else if !survey.stale.is_empty() && is_recorded && !workload.progress.is_complete {
        Status::Warning.of(id, message).help("a rollout is under way")
    } else if !survey.stale.is_empty() {
        Status::Warning.of(id, message).fix(fix)
    } else if survey.unknown.iter().any(|(_, cause)| cause.is_some()) {
        Status::Unknown.of(id, message).help("this needs get on pods/log, and nodes that answer")
    } else if !survey.unknown.is_empty() {
        Status::Unknown.of(id, message).help("only a restart makes sure").fix(fix)
    } else if shows_nothing {
        Status::Warning.of(id, format!("{workload} has no pod"))
    } else {
        Status::Ok.of(id, message)
    }
}

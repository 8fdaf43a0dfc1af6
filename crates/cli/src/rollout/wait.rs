//! Follows a restart until every pod shows the new values, or one crashes.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use bootc_config::internal::text::escape;
use bootc_config::{Code, Diagnostic};
use serde_json::json;

use super::plan::{Step, changed_meanwhile};
use super::progress::Progress;
use crate::cluster::api::{Api, ClusterArgs};
use crate::cluster::evidence::Evidence;
use crate::cluster::pods::{Pod, State};
use crate::cluster::survey::Survey;
use crate::cluster::workloads::Workload;
use crate::snapshot::Faults;

const POLL: Duration = Duration::from_secs(1);
/// The daemon has no readiness probe, so the last pod must be seen to stay up for a moment.
const SETTLE: Duration = Duration::from_secs(3);
/// How long a complete rollout may show no values, unless `exec` may still be retrying.
const SILENCE: Duration = Duration::from_secs(15);

pub struct Watch<'a> {
    pub api: &'a Api,
    pub cluster: &'a ClusterArgs,
    pub step: &'a Step,
    /// The annotation that the new pods have.
    pub note: String,
    pub deadline: Instant,
}

impl Watch<'_> {
    pub async fn until_done(&self, current: &mut usize) -> Result<(), Faults> {
        let Step { workload, expected, .. } = self.step;
        let mut progress = Progress::new(workload.to_string());
        let (mut known, mut complete_since) = (HashMap::new(), None);
        loop {
            let started = Instant::now();
            let (now, pods, old) = match self.look(&mut known).await {
                // Nodes reboot here, so the API server may be away for a while.
                Err(faults)
                    if started < self.deadline
                        && faults.iter().all(|it| {
                            matches!(
                                it.code,
                                Code::Unreachable | Code::Unavailable | Code::TimedOut
                            )
                        }) =>
                {
                    tokio::time::sleep(POLL).await;
                    continue;
                }
                other => other?,
            };
            if let Some(pod) =
                pods.iter().find(|pod| pod.restarts > 0 || matches!(pod.state, State::Crashing(_)))
            {
                return Err(vec![self.crashed(pod).await]);
            }
            let survey = Survey::of(&pods, expected);
            if !survey.stale.is_empty() {
                return Err(changed_meanwhile());
            }
            *current = survey.current.len();
            progress.show(*current, now.progress.desired);

            let is_complete = now.progress.is_complete
                && old == 0
                && survey.pending.is_empty()
                && pods.len() >= now.progress.desired;
            complete_since = is_complete.then(|| complete_since.unwrap_or(started));
            let (complete_for, is_late) =
                (complete_since.map(|since| since.elapsed()), Instant::now() >= self.deadline);
            if survey.unknown.is_empty()
                && complete_for.is_some_and(|time| time >= SETTLE || is_late)
            {
                return Ok(());
            }
            let may_yet_speak =
                workload.has_exec() && survey.unknown.iter().all(|(_, cause)| cause.is_none());
            if complete_for.is_some_and(|time| time >= SILENCE && !may_yet_speak || is_late) {
                let fault = Diagnostic::error(
                    Code::NoEvidence,
                    format!("{workload} has restarted, but {}", survey.describe(expected)),
                );
                return Err(vec![fault.help("doctor says whether it reads the configuration; it will not be restarted again for these values")]);
            }
            if is_late {
                let message = format!(
                    "{workload} is not done: {old} old pods are left, and of the new, {}",
                    survey.describe(expected)
                );
                return Err(vec![Diagnostic::error(Code::TimedOut, message).help(
                    "the rollout goes on; follow it with doctor, or allow more time with --wait",
                )]);
            }
            // A large fleet takes long to list, and is listed less often.
            tokio::time::sleep(
                POLL.max(started.elapsed() * 3)
                    .min(self.deadline.saturating_duration_since(Instant::now())),
            )
            .await;
        }
    }

    /// The workload, its new pods, and the number of old ones. `known` keeps each log from being read twice.
    async fn look(
        &self,
        known: &mut HashMap<String, Evidence>,
    ) -> Result<(Workload, Vec<Pod>, usize), Faults> {
        let now = self.step.workload.again(self.api).await?;
        let now = now
            .filter(|now| now.restarted_for.as_ref() == Some(&self.note))
            .ok_or_else(changed_meanwhile)?;
        let (mut pods, old): (Vec<_>, Vec<_>) = now
            .pods(self.api)
            .await?
            .into_iter()
            .partition(|pod| pod.restarted_for.as_ref() == Some(&self.note));
        now.read_logs(self.api, pods.iter_mut().filter(|pod| !known.contains_key(&pod.uid))).await;
        for pod in &mut pods {
            let State::Running(Ok(evidence)) = &mut pod.state else { continue };
            if let Some(earlier) = known.get(&pod.uid) {
                evidence.clone_from(earlier);
            } else if *evidence != Evidence::default() {
                known.insert(pod.uid.clone(), evidence.clone());
            }
        }
        Ok((now, pods, old.len()))
    }

    async fn crashed(&self, pod: &Pod) -> Diagnostic {
        let Step { workload, expected, old_values, .. } = self.step;
        let error = workload.last_error(self.api, pod).await;
        let old = old_values
            .iter()
            .flat_map(|values| workload.component.fields().zip(values).zip(&expected.values));
        let sets: String = old
            .filter(|((_, old), new)| new.is_some_and(|new| new != **old))
            .map(|((field, old), _)| format!(" --set {}={}", field.name, json!(old)))
            .collect();
        let (apply, rollout) = (
            self.cluster.command("bootc-config apply"),
            self.cluster.command("bootc-config rollout"),
        );
        // `rollout undo` would be no way back: a pod loads its values from the resource.
        let help = match sets.is_empty() {
            true => format!("restore the previous configuration, then run: {rollout}"),
            false => format!(
                "revert the change where it is kept, or go back now with: {apply}{sets} --rollout"
            ),
        };
        let message = format!(
            "the new pod {} of {workload} crashed, and Kubernetes may go on replacing the others: {error}",
            escape(&pod.name, 253)
        );
        Diagnostic::error(Code::Crashed, message).help(help)
    }
}

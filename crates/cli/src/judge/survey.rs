//! What each pod of a workload runs with, on the best evidence that it gives.

use super::expected::{Expected, Values, under_flags};
use crate::snapshot::{
    Loaded, Pod, Precedence, Record, Revision, Snapshot, State, Target, Timestamp, Unread, Workload,
};

/// The seconds after its start for which a container's silence means nothing. `exec` may be waiting
/// for the API server, and another loader is given a moment.
const EXEC_MAY_BE_SILENT: i64 = 15;
const PROGRAM_MAY_BE_SILENT: i64 = 3;

/// How a pod compares with a new one.
#[derive(Clone, Debug)]
pub enum Standing<'s> {
    Current,
    Stale(Runs<'s>),
    /// It has loaded nothing yet, and will load what is stored.
    Loading,
    /// Its log can be read, and does not say.
    Silent,
    Unreadable(&'s Unread),
}

/// What a stale pod runs with.
#[derive(Clone, Debug, PartialEq)]
pub enum Runs<'s> {
    Values(Values),
    /// Its own loader names a revision, and no values.
    Revision(&'s Loaded),
    /// The workload's record shows only that they are others.
    Earlier,
}

pub struct Survey<'s> {
    pub cluster: &'s Snapshot,
    pub workload: &'s Workload,
    pub expected: Expected,
    /// All but those that are terminating.
    pub pods: Vec<(&'s Pod, Standing<'s>)>,
}

fn restarted_for(pod: &Pod) -> Option<Target> {
    Some(Target::parse(pod.restarted_for.as_deref()?)?.0)
}

/// Whether Kubernetes is going to replace `pod`, as it was made from an earlier template.
pub fn is_superseded(pod: &Pod, workload: &Workload) -> bool {
    let template = &workload.template;
    // An admission webhook can change a pod's command, so that difference counts only during a rollout.
    let differs = pod.command.is_some() || pod.restarted_at != template.restarted_at;
    pod.restarted_for != template.restarted_for || differs && workload.progress.is_under_way
}

impl<'s> Survey<'s> {
    pub fn new(cluster: &'s Snapshot, workload: &'s Workload, expected: Expected) -> Self {
        let mut survey = Self { cluster, workload, expected, pods: Vec::new() };
        let live = workload.pods.iter().flatten().filter(|pod| pod.state != State::Terminating);
        survey.pods = live.map(|pod| (pod, survey.standing(pod))).collect();
        survey
    }

    pub fn with(&self, wanted: impl Fn(&Standing<'s>) -> bool) -> impl Iterator<Item = &'s Pod> {
        self.pods.iter().filter(move |(_, standing)| wanted(standing)).map(|(pod, _)| *pod)
    }

    /// The pods that run, with the values that they would load now.
    pub fn current(&self) -> impl Iterator<Item = &'s Pod> {
        let current = self.with(|standing| matches!(standing, Standing::Current));
        current.filter(|pod| matches!(pod.state, State::Running { .. }))
    }

    pub fn stale(&self) -> impl Iterator<Item = &'s Pod> {
        self.with(|standing| matches!(standing, Standing::Stale(_)))
    }

    /// Why a log could not be read, if one could not.
    pub fn unreadable(&self) -> Option<&'s Unread> {
        let unread = |(_, it): &(_, Standing<'s>)| {
            if let Standing::Unreadable(unread) = it { Some(*unread) } else { None }
        };
        self.pods.iter().find_map(unread)
    }

    fn standing(&self, pod: &'s Pod) -> Standing<'s> {
        let Self { workload: Workload { template, record, .. }, expected, .. } = self;
        let current_or =
            |is_current, runs| if is_current { Standing::Current } else { Standing::Stale(runs) };
        let flag_wins = expected.precedence == Precedence::FlagWins;
        if let Some(pinned) = pod.pinned.as_ref().filter(|_| flag_wins) {
            let command = pod.command.as_ref().unwrap_or(&template.command);
            let values = under_flags(command, |field| pinned.value(field));
            return current_or(values == expected.values, Runs::Values(values));
        }
        if let Some(record) = record.as_ref().filter(|record| record.covers(pod)) {
            return current_or(record.target.checksum == expected.target.checksum, Runs::Earlier);
        }
        let log = match &pod.log {
            Ok(log) => log,
            Err(Unread::Skipped) => return Standing::Loading,
            Err(_) if self.started_under_this_revision(pod) => return Standing::Current,
            Err(unread) => return Standing::Unreadable(unread),
        };
        let silence =
            if template.command.has_exec() { EXEC_MAY_BE_SILENT } else { PROGRAM_MAY_BE_SILENT };
        let is_young = self.cluster.age(pod.started).is_some_and(|age| age.abs() < silence);
        match (&log.values, &log.loaded) {
            // `exec` passes flags, which count for nothing if the operator's own loader beats them.
            (values, Some(loaded)) if values.is_none() || !flag_wins => {
                current_or(self.loaded_the_same(pod, loaded), Runs::Revision(loaded))
            }
            (Some(values), _) => {
                let mut pairs = values.iter().zip(&expected.values);
                let agree = pairs.all(|(value, expected)| expected.is_none_or(|it| it == *value));
                current_or(agree, Runs::Values(values.iter().copied().map(Some).collect()))
            }
            _ if log.has_load_fault || is_young => Standing::Loading,
            _ if self.started_under_this_revision(pod) => Standing::Current,
            _ => Standing::Silent,
        }
    }

    /// Whether an operator's own loader got the values of today from the revision that it names.
    fn loaded_the_same(&self, pod: &Pod, loaded: &Loaded) -> bool {
        let Expected { target, precedence, moved, has_newer_fields, .. } = &self.expected;
        let theirs = Target {
            checksum: target.checksum.clone(),
            revision: Revision::new(loaded.uid.as_deref(), loaded.generation),
        };
        let overridden =
            || loaded.cli_overrides.iter().flatten().map(|it| it.trim_start_matches('-'));
        let is_flag =
            |flag| *precedence == Precedence::FlagWins && overridden().any(|it| it == flag);
        let flags_hide_the_difference = match theirs.revision {
            Revision::Defaults => moved.iter().all(|field| is_flag(field.flag)),
            Revision::Stored { .. } => {
                self.workload.id.component.fields().all(|it| is_flag(it.flag))
            }
        };
        theirs == *target
            || self.is_marked(pod, &theirs)
            || flags_hide_the_difference && !has_newer_fields
    }

    /// Whether the pod was restarted for `target`, or all pods were once seen with it.
    fn is_marked(&self, pod: &Pod, target: &Target) -> bool {
        restarted_for(pod).as_ref() == Some(target)
            || self.workload.record.as_ref().is_some_and(|record| record.target == *target)
    }

    /// A generation never comes back. So if this one was stored before the container started, and
    /// still is, a container that loads at all has loaded it.
    fn started_under_this_revision(&self, pod: &Pod) -> bool {
        let target = &self.expected.target;
        let pinned = pod.pinned.as_ref().and_then(|pinned| pinned.config.as_ref());
        let pinned = pinned.map(|it| Revision::new(it.uid.as_deref(), it.generation));
        target.revision != Revision::Defaults
            && (self.loads() && self.is_marked(pod, target)
                || pinned.as_ref() == Some(&target.revision))
    }

    /// Whether its pods are known to read the configuration.
    pub fn loads(&self) -> bool {
        self.workload.template.command.has_exec() || self.workload.record.is_some()
    }

    /// Whether a restart would bring a pod to other values, or may. A failure to read never says so.
    pub fn is_due(&self, force: bool) -> bool {
        let (workload, target) = (self.workload, &self.expected.target);
        let is_due = |(pod, standing): &(&Pod, Standing<'_>)| match standing {
            _ if is_superseded(pod, workload) => false,
            Standing::Stale(_) => {
                let loaded_this_revision = target.revision != Revision::Defaults
                    || pod.pinned.as_ref().is_some_and(|pinned| pinned.config.is_none());
                // Then something else keeps it from the values, and would do so again.
                !(loaded_this_revision && restarted_for(pod).as_ref() == Some(target))
            }
            // Once for each change. For pods that have never shown a value, only their own values change.
            Standing::Silent => {
                let has_these_values =
                    restarted_for(pod).is_some_and(|it| it.checksum == target.checksum);
                let had_them_under_0_1 = workload.old_checksum.as_ref() == Some(&target.checksum);
                !(self.is_marked(pod, target)
                    || has_these_values && !self.loads()
                    || had_them_under_0_1 && pod.restarts == 0 && !force)
            }
            Standing::Current | Standing::Loading | Standing::Unreadable(_) => false,
        };
        !workload.template.command.reads_a_file() && self.pods.iter().any(is_due)
    }

    /// What to record before the logs rotate: only once every pod is verified, and only if it is new.
    pub fn record(&self) -> Option<Record> {
        let Self { workload, expected, pods, cluster } = self;
        let by_log = |(pod, _): &(&Pod, _)| !matches!(pod.log, Err(Unread::Skipped));
        let is_known = workload.record.as_ref().map(|record| record.target == expected.target);
        if self.current().count() < pods.len()
            || !(pods.iter().any(by_log) || is_known == Some(false))
        {
            return None;
        }
        let times = pods.iter().flat_map(|(pod, _)| [pod.created, pod.started]).flatten();
        let after_the_last = Timestamp::from_second(times.max()?.as_second() + 1).ok()?;
        let record =
            Record { target: expected.target.clone(), before: after_the_last.min(cluster.now) };
        Some(record).filter(|record| workload.record.as_ref() != Some(record))
    }
}

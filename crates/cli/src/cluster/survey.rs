//! A workload's pods, grouped by what they run with.

use std::collections::BTreeMap;

use bootc_config::Value;
use indicatif::HumanCount;

use super::evidence::{Expected, Standing, describe};
use super::pods::{Pod, State};
use crate::print::{count, some_of};

#[derive(Default)]
pub struct Survey<'p> {
    pub current: Vec<&'p Pod>,
    /// By what they run with, in words.
    pub stale: BTreeMap<String, Vec<&'p Pod>>,
    /// The values of one of the stale pods, if any shows them.
    pub old_values: Option<Vec<Value>>,
    /// Running pods with no evidence, each with why its log could not be read, if that is the cause.
    pub unknown: Vec<(&'p Pod, Option<&'p str>)>,
    pub pending: Vec<(&'p Pod, &'p str)>,
    pub crashing: Vec<&'p Pod>,
}

impl<'p> Survey<'p> {
    pub fn of(pods: impl IntoIterator<Item = &'p Pod>, expected: &Expected) -> Self {
        let mut survey = Self::default();
        for pod in pods {
            match &pod.state {
                State::Pending(reason) => survey.pending.push((pod, reason)),
                State::Crashing(_) => survey.crashing.push(pod),
                State::Running(Err(cause)) => survey.unknown.push((pod, Some(cause))),
                State::Running(Ok(evidence)) => match expected
                    .standing(evidence, pod.restarted_for.as_deref())
                {
                    Standing::Current => survey.current.push(pod),
                    Standing::Silent => survey.unknown.push((pod, None)),
                    Standing::Outdated(revision) => {
                        survey.stale.entry(revision).or_default().push(pod)
                    }
                    Standing::Stale(values) => {
                        survey
                            .stale
                            .entry(describe(expected.component, values.iter().copied().map(Some)))
                            .or_default()
                            .push(pod);
                        survey.old_values = Some(values);
                    }
                },
            }
        }
        survey
    }

    /// Such as: 4,998 daemons run with 60, and 2 with 300: a, b would now load 60 (statusPollPeriodSeconds)
    pub fn describe(&self, expected: &Expected) -> String {
        let (component, now) = (expected.component, expected.describe());
        let current = Some((&now, &self.current)).filter(|(_, pods)| !pods.is_empty());
        let groups: Vec<_> = current
            .into_iter()
            .chain(&self.stale)
            .take(10)
            .enumerate()
            .map(|(index, (values, pods))| match (index, pods.len()) {
                (0, 1) => format!("1 {} runs with {values}", component.key),
                (0, many) => format!("{} run with {values}", count(many, component.key)),
                (_, more) => format!("{} with {values}", HumanCount(more as u64)),
            })
            .collect();
        let mut clauses = Vec::new();
        if !groups.is_empty() {
            let mut text = groups.join(", and ");
            if !self.stale.is_empty() {
                text += &format!(
                    ": {} would now load {now}",
                    some_of(self.stale.values().flatten().map(|pod| &*pod.name))
                );
            }
            if let [only] = component.fields().collect::<Vec<_>>()[..] {
                text += &format!(" ({})", only.key);
            }
            clauses.push(text);
        }
        if !self.unknown.is_empty() {
            let cause = self.unknown.iter().find_map(|(_, cause)| *cause);
            let cause = cause.map_or(
                "the start of the log shows no values, as after log rotation".into(),
                |cause| format!("the log cannot be read: {cause}"),
            );
            let names = some_of(self.unknown.iter().map(|(pod, _)| &*pod.name));
            clauses.push(format!(
                "there is no evidence for {} ({names}): {cause}",
                count(self.unknown.len(), component.key)
            ));
        }
        if let Some((_, reason)) = self.pending.first() {
            clauses.push(format!("{} Pending: {reason}", count(self.pending.len(), "pod")));
        }
        if !self.crashing.is_empty() {
            clauses.push(format!("{} crashing", count(self.crashing.len(), "pod")));
        }
        if clauses.is_empty() { "no pod was seen".into() } else { clauses.join("; ") }
    }
}

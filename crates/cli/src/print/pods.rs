//! What a workload's pods run with, and what is wrong with them.

use std::collections::BTreeMap;

use indicatif::HumanCount;
use serde_json::json;

use super::shell::{Aim, word};
use super::workloads::command;
use super::{age, causes, count, escape, some_of};
use crate::judge::expected::Values;
use crate::judge::health::Trouble;
use crate::judge::survey::{Runs, Standing, Survey};
use crate::snapshot::{Component, Crash, Pod, Snapshot, State, Workload};

pub fn names(pods: &[&Pod]) -> String {
    some_of(pods.iter().map(|pod| &*pod.name))
}

/// Values as the resource writes them. A component's only field needs no name.
fn values(component: &Component, values: &Values) -> String {
    let named = component.fields().zip(values).map(|(field, value)| {
        let value = value.map_or("its flag's value".into(), |value| json!(value).to_string());
        if component.fields().count() == 1 { value } else { format!("{}={value}", field.key) }
    });
    named.collect::<Vec<_>>().join(" ")
}

/// Such as: 4,998 daemons run with 60, and 2 with 300: a, b would now load 60 (statusPollPeriodSeconds)
pub fn survey(survey: &Survey<'_>) -> String {
    let component = survey.workload.id.component;
    let (now, mut stale) =
        (values(component, &survey.expected.values), BTreeMap::<_, Vec<_>>::new());
    let (mut unknown, mut pending, mut loading, mut crashing) =
        (Vec::new(), Vec::new(), Vec::new(), 0);
    for (pod, standing) in &survey.pods {
        match (&pod.state, standing) {
            (_, Standing::Stale(runs)) => {
                stale.entry(describe(component, runs)).or_default().push(*pod)
            }
            (State::Pending { reason, .. }, _) => pending.push(reason),
            (State::Crashing(_), _) => crashing += 1,
            (_, Standing::Silent | Standing::Unreadable(_)) => unknown.push(*pod),
            (_, Standing::Loading) => loading.push(*pod),
            (_, Standing::Current) => {}
        }
    }
    let current = Some((&now, survey.current().count())).filter(|(_, pods)| *pods > 0);
    let groups = current.into_iter().chain(stale.iter().map(|(values, pods)| (values, pods.len())));
    let groups: Vec<_> = (groups.take(10).enumerate())
        .map(|(index, (values, pods))| match (index, pods) {
            (0, 1) => format!("1 {} runs with {values}", component.key),
            (0, many) => format!("{} run with {values}", count(many, component.key)),
            (_, more) => format!("{} with {values}", HumanCount(more as u64)),
        })
        .collect();
    let mut clauses = Vec::new();
    if !groups.is_empty() {
        let mut text = groups.join(", and ");
        if !stale.is_empty() {
            text += &format!(
                ": {} would now load {now}",
                names(&stale.into_values().flatten().collect::<Vec<_>>())
            );
        }
        if let [only] = component.fields().collect::<Vec<_>>()[..] {
            text += &format!(" ({})", only.key);
        }
        clauses.push(text);
    }
    if !unknown.is_empty() {
        let cause = survey.unreadable().map_or(
            "the start of the log shows no values, as after log rotation".into(),
            |unread| format!("the log cannot be read: {}", escape(&causes(unread.faults()), 300)),
        );
        let (number, names) = (count(unknown.len(), component.key), names(&unknown));
        clauses.push(format!("there is no evidence for {number} ({names}): {cause}"));
    }
    clauses.extend(
        loading.first().map(|_| {
            format!("{} still loading ({})", count(loading.len(), "pod"), names(&loading))
        }),
    );
    clauses.extend(
        pending
            .first()
            .map(|first| format!("{} Pending: {}", count(pending.len(), "pod"), reason(first))),
    );
    clauses.extend((crashing > 0).then(|| format!("{} crashing", count(crashing, "pod"))));
    if clauses.is_empty() { "no pod was seen".into() } else { clauses.join("; ") }
}

fn describe(component: &Component, runs: &Runs<'_>) -> String {
    match runs {
        Runs::Values(own) => values(component, own),
        Runs::Revision(loaded) => loaded.generation.map_or("the defaults".into(), |generation| {
            format!("generation {generation} of {}", escape(&loaded.source, 300))
        }),
        Runs::Earlier => "earlier values".into(),
    }
}

fn reason(text: &str) -> String {
    if text.is_empty() { "no reason is given".into() } else { escape(text, 300) }
}

pub fn cause(crash: &Crash) -> String {
    match &crash.cause {
        Some(Ok(line)) => escape(line, 600),
        Some(Err(cause)) => format!("its log cannot be read: {}", escape(cause, 300)),
        None => "neither its status nor its log says why".into(),
    }
}

/// Such as " for 3d", if the age is known.
pub fn lasting(seconds: Option<i64>) -> String {
    seconds.map(|seconds| format!(" for {}", age(seconds))).unwrap_or_default()
}

/// Such as "pod a on node b".
pub fn placed(pod: &Pod) -> String {
    let node = pod.node.as_ref().map(|node| format!(" on node {}", escape(node, 253)));
    format!("pod {}{}", escape(&pod.name, 253), node.unwrap_or_default())
}

/// The first three, and how many more there are.
pub fn first_few(all: impl ExactSizeIterator<Item = String>) -> String {
    let more =
        all.len().checked_sub(4).map(|more| format!("and {} more", HumanCount(more as u64 + 1)));
    all.take(3).chain(more).collect::<Vec<_>>().join("; ")
}

/// Each with its pod or node, and for how long it has been so.
pub fn troubles(cluster: &Snapshot, all: &[Trouble<'_>]) -> String {
    first_few(all.iter().map(|trouble| {
        let lasting = lasting(trouble.age(cluster));
        match trouble {
            Trouble::NodeDown(pod, node) => {
                let state = if pod.state == State::Terminating {
                    "stays Terminating"
                } else {
                    "cannot report"
                };
                format!(
                    "node {} has not been Ready{lasting}, so pod {} {state}",
                    escape(&node.name, 253),
                    escape(&pod.name, 253)
                )
            }
            Trouble::Crashing(pod, crash) => {
                format!("{} has been crashing{lasting}: {}", placed(pod), cause(crash))
            }
            Trouble::Terminating(pod) => format!("{} has been Terminating{lasting}", placed(pod)),
            Trouble::Pending(pod, why) => {
                format!("{} has been Pending{lasting}: {}", placed(pod), reason(why))
            }
            Trouble::NotReady(pod) => format!("{} has not been Ready{lasting}", placed(pod)),
            Trouble::Recovering(pod) => {
                format!("{} has crashed, and is up again only{lasting}", placed(pod))
            }
            Trouble::Missing(number, nodes) => {
                let nodes =
                    nodes.first().map(|_| format!(", on {}", some_of(nodes.iter().copied())));
                format!("{} missing{}", count(*number, "desired pod"), nodes.unwrap_or_default())
            }
        }
    }))
}

/// The way out of the first of them.
pub fn way_out(aim: &Aim, workload: &Workload, all: &[Trouble<'_>]) -> String {
    let kubectl = aim.kubectl();
    let describe = |pod: &Pod| {
        format!("{kubectl} -n {} describe pod {}", word(&workload.id.namespace), word(&pod.name))
    };
    let lost = |node: &str| {
        format!(
            "bring the node back or, if it is gone for good, run: {kubectl} delete node {}",
            word(node)
        )
    };
    match all.first() {
        Some(Trouble::NodeDown(_, node)) => lost(&node.name),
        Some(Trouble::Terminating(Pod { node: Some(node), .. })) => {
            format!("if its node is down, {}", lost(node))
        }
        Some(Trouble::Crashing(..)) => {
            "mend what the error names; each pod then starts by itself".into()
        }
        Some(
            Trouble::Terminating(pod)
            | Trouble::Pending(pod, _)
            | Trouble::NotReady(pod)
            | Trouble::Recovering(pod),
        ) => {
            format!("mend what this shows: {}", describe(pod))
        }
        Some(Trouble::Missing(..)) | None => {
            format!("its events say why: {}", command(aim, "describe", &workload.id))
        }
    }
}

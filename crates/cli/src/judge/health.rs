//! Whether every desired pod exists and is Ready, whatever its values.

use std::collections::{HashMap, HashSet};

use crate::snapshot::{Crash, Node, Pod, Snapshot, State, Taint, Template, Workload, WorkloadKind};

/// The seconds for which a container must stay up after a crash. The daemon has no readiness probe,
/// so it is Ready between two crashes.
const RECOVERY: i64 = 15;
/// The seconds after which a pod is no longer just starting, stopping or rebooting.
const OVERDUE: i64 = 300;

/// From the most telling to the least.
#[derive(Clone, Debug)]
pub enum Trouble<'s> {
    NodeDown(&'s Pod, &'s Node),
    Crashing(&'s Pod, &'s Crash),
    Terminating(&'s Pod),
    Pending(&'s Pod, &'s str),
    NotReady(&'s Pod),
    Recovering(&'s Pod),
    /// So many desired pods do not exist. These nodes may be why.
    Missing(usize, Vec<&'s str>),
}

impl<'s> Trouble<'s> {
    fn rank(&self) -> u8 {
        match self {
            Self::NodeDown(..) => 0,
            Self::Crashing(..) => 1,
            Self::Terminating(_) => 2,
            Self::Pending(..) => 3,
            Self::NotReady(_) => 4,
            Self::Recovering(_) => 5,
            Self::Missing(..) => 6,
        }
    }

    /// For how many seconds it has been so.
    pub fn age(&self, cluster: &Snapshot) -> Option<i64> {
        cluster.age(match self {
            Self::NodeDown(_, node) => node.since,
            Self::Crashing(pod, _)
            | Self::Terminating(pod)
            | Self::Pending(pod, _)
            | Self::NotReady(pod) => pod.since,
            Self::Recovering(pod) => pod.started,
            Self::Missing(..) => None,
        })
    }

    /// Whether this is more than a rollout or a reboot passes through.
    pub fn is_failure(&self, cluster: &Snapshot, workload: &Workload) -> bool {
        let is_replacing = |pod| super::survey::is_superseded(pod, workload);
        match self {
            Self::Crashing(..) | Self::Recovering(_) => true,
            Self::Pending(Pod { state: State::Pending { is_failing: true, .. }, .. }, _) => true,
            Self::Missing(..) => {
                workload.progress.is_reported && !workload.pods.iter().flatten().any(is_replacing)
            }
            _ => self.age(cluster).is_some_and(|age| age >= OVERDUE),
        }
    }
}

pub fn troubles<'s>(cluster: &'s Snapshot, workload: &'s Workload) -> Vec<Trouble<'s>> {
    let (nodes, pods) = (cluster.nodes.iter().flatten(), || workload.pods.iter().flatten());
    let down: HashMap<_, _> =
        nodes.clone().filter(|it| it.is_down).map(|it| (&it.name, it)).collect();
    let trouble = |pod: &'s Pod| {
        // What such a pod says of itself is from before its node went silent.
        if let Some(node) = pod.node.as_ref().and_then(|name| down.get(name)) {
            return Some(Trouble::NodeDown(pod, node));
        }
        let is_recent = cluster.age(pod.started).is_some_and(|age| age.abs() < RECOVERY);
        match &pod.state {
            State::Crashing(crash) => Some(Trouble::Crashing(pod, crash)),
            State::Terminating => Some(Trouble::Terminating(pod)),
            State::Pending { reason, .. } => Some(Trouble::Pending(pod, reason)),
            State::Running { is_ready: false } => Some(Trouble::NotReady(pod)),
            State::Running { .. } => {
                (pod.has_crashed && is_recent).then_some(Trouble::Recovering(pod))
            }
        }
    };
    let mut all: Vec<_> = pods().filter_map(trouble).collect();
    all.sort_by_key(|trouble| (trouble.rank(), std::cmp::Reverse(trouble.age(cluster))));

    let (template, progress) = (&workload.template, workload.progress);
    let taken: HashSet<_> = pods().filter_map(|pod| pod.node.as_ref()).collect();
    let is_bare = |node: &&Node| {
        let selects = |labels: &std::collections::BTreeMap<_, _>| {
            labels.iter().all(|(key, value)| node.labels.get(key) == Some(value))
        };
        workload.id.component.workload_kind == WorkloadKind::DaemonSet
            && template.node_selector.as_ref().is_some_and(selects)
            && !taken.contains(&node.name)
            && barring_taint(node, template).is_none()
    };
    let bare: Vec<_> = nodes.filter(is_bare).map(|node| &*node.name).collect();
    // A daemon that is left on a node that is not meant to have one makes up for no other.
    let missing = progress.desired.saturating_sub(pods().count()).max(progress.unscheduled);
    all.extend((missing > 0).then_some(Trouble::Missing(missing, bare)));
    all
}

/// A taint that keeps a new pod off `node`.
pub fn barring_taint<'n>(node: &'n Node, template: &Template) -> Option<&'n Taint> {
    let is_tolerated = |taint: &Taint| {
        template.tolerations.iter().any(|it| {
            (it.effect.is_empty() || it.effect == taint.effect)
                && (it.key.is_empty() || it.key == taint.key)
                && (it.operator == "Exists" || it.value == taint.value)
        })
    };
    node.taints.iter().find(|taint| taint.effect != "PreferNoSchedule" && !is_tolerated(taint))
}

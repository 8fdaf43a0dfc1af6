//! bootc-operator's Deployments and DaemonSets, and what `rollout` has written on them.

use std::collections::BTreeMap;

use super::{
    Access, CommandLine, Component, NAMESPACE, Part, Pod, Target, Timestamp, Toleration, Unread,
};

/// On a pod template: the target of the last restart, and the generation of the workload before it.
pub const RESTARTED_FOR: &str = "bootc-config/restarted-for";
/// On a workload: its [`Record`].
pub const VERIFIED: &str = "bootc-config/verified";
/// On a workload, from 0.1.0: the checksum that its pods had, or that a restart set out for.
pub const CHECKSUM: &str = "bootc-config/checksum";

/// What the search for one component gave.
#[derive(Clone, Debug)]
pub struct Search {
    pub component: &'static Component,
    pub workloads: Vec<Workload>,
    /// Why not every place could be searched. Then the default namespace and name were tried.
    pub obstacle: Option<Unread>,
    /// The namespace that was asked for.
    pub namespace: Option<String>,
    /// That of the usual account, when no workload names one.
    pub assumed_access: Option<Access>,
}

impl Search {
    /// Where a workload that was not seen is taken to be.
    pub fn assumed_namespace(&self) -> &str {
        self.namespace.as_deref().unwrap_or(NAMESPACE)
    }

    /// Whether a full search found exactly one.
    pub fn is_plain(&self) -> bool {
        self.obstacle.is_none() && self.workloads.len() == 1
    }

    /// Why finding nothing proves nothing, if that is so.
    pub fn failure(&self) -> Option<&Unread> {
        self.obstacle.as_ref().filter(|_| self.workloads.is_empty())
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct WorkloadRef {
    pub component: &'static Component,
    pub namespace: String,
    pub name: String,
}

#[derive(Clone, Debug)]
pub struct Workload {
    pub id: WorkloadRef,
    pub generation: i64,
    pub resource_version: String,
    pub selector: String,
    pub template: Template,
    pub progress: Progress,
    /// Why a change of its template would restart nothing.
    pub manual: Option<Manual>,
    pub record: Option<Record>,
    /// The value of [`CHECKSUM`].
    pub old_checksum: Option<String>,
    pub access: Option<Access>,
    pub pods: Part<Vec<Pod>>,
}

#[derive(Clone, Debug)]
pub struct Template {
    pub command: CommandLine,
    /// The same, with each `$(NAME)` expanded whose value the template states.
    pub expanded: CommandLine,
    pub container: Container,
    pub account: String,
    /// The value of [`RESTARTED_FOR`].
    pub restarted_for: Option<String>,
    /// What `kubectl rollout restart` wrote.
    pub restarted_at: Option<String>,
    /// With those that Kubernetes gives every daemon.
    pub tolerations: Vec<Toleration>,
    /// The labels of the nodes that get a pod, unless an affinity has a say too.
    pub node_selector: Option<BTreeMap<String, String>>,
}

/// The one that reads the configuration.
#[derive(Clone, Debug, Default)]
pub struct Container {
    pub name: String,
    pub image: String,
    /// Its position among any sidecars.
    pub index: usize,
    /// How many of its words are in `command`. The rest are in `args`.
    pub command_length: usize,
}

/// What Kubernetes' own controller reports.
#[derive(Clone, Copy, Debug, Default)]
pub struct Progress {
    /// False until that controller has written a status. Then the numbers below say nothing.
    pub is_reported: bool,
    pub desired: usize,
    /// It has yet to see the template, or to make every pod from it.
    pub is_under_way: bool,
    /// Nodes that should have a daemon, and have none.
    pub unscheduled: usize,
    /// Daemons on nodes that would not get one now, as of its last sync.
    pub misscheduled: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Manual {
    Paused,
    OnDelete,
}

/// What the logs showed before they rotated: every container that started `before` runs with the
/// values of `target`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Record {
    pub target: Target,
    pub before: Timestamp,
}

impl Record {
    pub fn parse(annotation: &str) -> Option<Self> {
        let (target, before) = Target::parse(annotation)?;
        Some(Self { target, before: before.parse().ok()? })
    }

    /// Whether it was made from the very container that `pod` runs now.
    pub fn covers(&self, pod: &Pod) -> bool {
        // The API server stamps the creation, so a node whose clock is behind cannot backdate a new pod.
        [pod.created, pod.started].iter().all(|time| time.is_some_and(|time| time < self.before))
    }
}

/// One run of the chart's CronJob.
#[derive(Clone, Debug, Default)]
pub struct Job {
    pub namespace: String,
    pub name: String,
    pub created: Option<Timestamp>,
    pub state: JobState,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum JobState {
    /// It has no pod that runs.
    #[default]
    Starting,
    Running,
    Complete,
    /// With the reason that Kubernetes gives.
    Failed(String),
}

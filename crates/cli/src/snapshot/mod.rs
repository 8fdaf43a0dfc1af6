//! Plain data about a cluster. Each part is a value, or the reason that it was not read, so that
//! "forbidden" cannot pass for "absent".

mod guards;
mod nodes;
mod pods;
mod resource;
mod workloads;

pub use bootc_config::internal::flags::CommandLine;
pub use bootc_config::internal::installed::{Crd, POLICY_NAME, Precedence};
pub use bootc_config::internal::pinned::Pinned;
pub use bootc_config::internal::resource::*;
use bootc_config::{Code, Diagnostic};
pub use guards::*;
pub use k8s_openapi::jiff::Timestamp;
pub use nodes::*;
pub use pods::*;
pub use resource::*;
pub use workloads::*;

/// Why something could not be read or done.
pub type Faults = Vec<Diagnostic>;

pub type Part<T> = Result<T, Unread>;

#[derive(Clone, Debug)]
pub enum Unread {
    /// The command has no use for it.
    Skipped,
    Failed(Faults),
}

impl From<Faults> for Unread {
    fn from(faults: Faults) -> Self {
        Self::Failed(faults)
    }
}

impl Unread {
    pub fn faults(&self) -> &[Diagnostic] {
        match self {
            Self::Skipped => &[],
            Self::Failed(faults) => faults,
        }
    }

    pub fn has(&self, codes: &[Code]) -> bool {
        self.faults().iter().any(|fault| codes.contains(&fault.code))
    }

    pub fn is_forbidden(&self) -> bool {
        self.has(&[Code::Forbidden])
    }
}

#[derive(Clone, Debug)]
pub struct Snapshot {
    /// When the reading began.
    pub now: Timestamp,
    pub definition: Part<Option<Definition>>,
    pub configs: Part<Vec<Stored>>,
    /// One for each component, the controller first.
    pub searches: Vec<Search>,
    pub nodes: Part<Vec<Node>>,
    pub bootc_nodes: Part<Vec<BootcNode>>,
    /// Those of the chart's CronJob.
    pub jobs: Part<Vec<Job>>,
    pub guards: Guards,
}

impl Snapshot {
    /// With nothing read yet.
    pub fn at(now: Timestamp) -> Self {
        Self {
            now,
            definition: Err(Unread::Skipped),
            configs: Err(Unread::Skipped),
            searches: Vec::new(),
            nodes: Err(Unread::Skipped),
            bootc_nodes: Err(Unread::Skipped),
            jobs: Err(Unread::Skipped),
            guards: Guards::default(),
        }
    }

    pub fn workloads(&self) -> impl Iterator<Item = &Workload> {
        self.searches.iter().flat_map(|search| &search.workloads)
    }

    /// The schema of the installed CRD, if there is one and it was read.
    pub fn crd(&self) -> Option<&Crd> {
        self.definition.as_ref().ok()?.as_ref()?.schema.as_ref()
    }

    /// Without the right to read the CRD, this is the order that `exec` keeps.
    pub fn precedence(&self) -> Precedence {
        Precedence::under(self.crd())
    }

    /// The seconds since `time`. A node whose clock is ahead gives less than zero.
    pub fn age(&self, time: Option<Timestamp>) -> Option<i64> {
        time.map(|time| self.now.as_second() - time.as_second())
    }
}

/// An entry of `status.conditions`. In a custom resource it may lack any key.
#[derive(Clone, Debug, Default, serde::Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Condition {
    #[serde(rename = "type")]
    pub type_: String,
    pub status: String,
    pub reason: String,
    pub message: String,
    pub last_transition_time: Option<Timestamp>,
}

impl Condition {
    pub fn of<'c>(conditions: &'c [Self], type_: &str) -> Option<&'c Self> {
        conditions.iter().find(|condition| condition.type_ == type_)
    }

    pub fn is_true(&self) -> bool {
        self.status == "True"
    }
}

/// What a service account needs on configurations, and which of that it lacks.
#[derive(Clone, Debug)]
pub struct Access {
    pub namespace: String,
    pub account: String,
    pub needed: &'static [&'static str],
    pub missing: Part<Vec<&'static str>>,
}

impl Access {
    pub fn is_denied(&self) -> bool {
        self.missing.as_ref().is_ok_and(|missing| !missing.is_empty())
    }
}

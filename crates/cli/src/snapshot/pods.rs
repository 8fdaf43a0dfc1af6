//! A workload's pods, and what each shows of its values.

use bootc_config::Value;

use super::{CommandLine, Part, Pinned, Timestamp};

#[derive(Clone, Debug)]
pub struct Pod {
    pub name: String,
    pub uid: String,
    pub node: Option<String>,
    pub created: Option<Timestamp>,
    pub state: State,
    /// When that state began.
    pub since: Option<Timestamp>,
    /// When the operator's container started, if it is running.
    pub started: Option<Timestamp>,
    pub restarts: u32,
    /// Its container's last run ended in a crash, and not in a reboot.
    pub has_crashed: bool,
    pub restarted_for: Option<String>,
    pub restarted_at: Option<String>,
    /// Its command line, if that is not the template's.
    pub command: Option<CommandLine>,
    /// What its init container loaded, if its `exec` takes that.
    pub pinned: Option<Pinned>,
    /// The start of its container's log.
    pub log: Part<Log>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum State {
    /// Its container has not started, or is starting again after a reboot.
    Pending {
        reason: String,
        is_failing: bool,
    },
    /// A container keeps exiting.
    Crashing(Crash),
    Running {
        is_ready: bool,
    },
    Terminating,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Crash {
    pub container: String,
    pub is_init: bool,
    /// From the pod's status or, for the first few pods, from the log.
    pub cause: Option<Result<String, String>>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Log {
    /// One for each field of the component, from `exec`.
    pub values: Option<Vec<Value>>,
    pub loaded: Option<Loaded>,
    /// `exec` reports a retry or an error.
    pub has_load_fault: bool,
}

/// The start-up line of an operator that has its own loader.
#[derive(Clone, Debug, PartialEq, serde::Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Loaded {
    pub source: String,
    pub uid: Option<String>,
    pub generation: Option<i64>,
    pub cli_overrides: Option<Vec<String>>,
}

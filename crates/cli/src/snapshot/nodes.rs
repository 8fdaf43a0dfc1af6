//! Nodes, as Kubernetes and as bootc-operator see them.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::{Pod, Timestamp};

#[derive(Clone, Debug, Default)]
pub struct Node {
    pub name: String,
    /// Only those that a workload selects by.
    pub labels: BTreeMap<String, String>,
    pub taints: Vec<Taint>,
    /// Its Ready condition is False or Unknown.
    pub is_down: bool,
    pub since: Option<Timestamp>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Taint {
    pub time_added: Option<Timestamp>,
    pub key: String,
    pub value: String,
    pub effect: String,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Toleration {
    pub key: String,
    pub operator: String,
    pub value: String,
    pub effect: String,
}

/// A BootcNode that is in the middle of an update. The others are not kept.
#[derive(Clone, Debug)]
pub struct BootcNode {
    pub name: String,
    pub activity: Activity,
    /// When it was last idle.
    pub since: Option<Timestamp>,
}

impl BootcNode {
    pub fn is_rebooting(&self, pod: &Pod) -> bool {
        self.activity == Activity::Rebooting && pod.node.as_ref() == Some(&self.name)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Activity {
    Staging,
    Draining,
    Rebooting,
}

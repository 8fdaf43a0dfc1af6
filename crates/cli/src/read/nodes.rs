//! Nodes and BootcNodes.

use serde::Deserialize;

use super::api::params::ListParams;
use super::api::{Api, collection};
use crate::snapshot::{API_VERSION, Activity, BootcNode, Condition, Metadata, Node, Part, Taint};

/// On a BootcNode from when its drain begins until it is back from its reboot.
const IN_REBOOT_SLOT: &str = "bootc.dev/in-reboot-slot";

/// Either kind.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Object {
    metadata: Metadata,
    spec: Spec,
    status: Status,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Spec {
    taints: Vec<Taint>,
    desired_image_state: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Status {
    conditions: Vec<Condition>,
}

impl Api {
    /// Each with those of its labels that are `wanted`.
    pub async fn nodes(&self, wanted: impl Fn(&str) -> bool) -> Part<Vec<Node>> {
        let keep = |Object { metadata: Metadata { name, mut labels, .. }, spec, status }| {
            labels.retain(|key, _| wanted(key));
            let down = Condition::of(&status.conditions, "Ready").filter(|it| !it.is_true());
            let since = down.and_then(|it| it.last_transition_time);
            Some(Node { name, labels, taints: spec.taints, is_down: down.is_some(), since })
        };
        self.list_builtin(&collection("v1", None, "nodes"), ListParams::default(), keep).await
    }

    /// A cluster with no such resource has none.
    pub async fn busy_nodes(&self) -> Part<Vec<BootcNode>> {
        let keep = |Object { metadata, spec, status }| {
            let idle = Condition::of(&status.conditions, "Idle");
            let activity = match idle.map_or("", |idle| &idle.reason) {
                "Staging" => Activity::Staging,
                "Rebooting" => Activity::Rebooting,
                // Its daemon has been told to reboot, and has yet to say so.
                "Staged" if spec.desired_image_state == "Booted" => Activity::Rebooting,
                _ if metadata.annotations.contains_key(IN_REBOOT_SLOT) => Activity::Draining,
                _ => return None,
            };
            let since = idle.and_then(|idle| idle.last_transition_time);
            Some(BootcNode { name: metadata.name, activity, since })
        };
        let all = collection(API_VERSION, None, "bootcnodes");
        Ok(self.list(&all, ListParams::default(), keep).await?.unwrap_or_default())
    }
}

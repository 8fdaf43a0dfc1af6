//! The resource. Every rule, schema, flag and table takes its fields from the declaration below.

use crate::field::{Component, resource};
use crate::period::Period;

/// The API group.
pub const GROUP: &str = "node.bootc.dev";
/// The version within the group.
pub const VERSION: &str = "v1alpha1";
/// The group and version.
pub const API_VERSION: &str = "node.bootc.dev/v1alpha1";
/// The kind.
pub const KIND: &str = "BootcOperatorConfig";
/// The resource's name in URLs and in RBAC.
pub const PLURAL: &str = "bootcoperatorconfigs";
/// The name of the CRD.
pub const CRD_NAME: &str = "bootcoperatorconfigs.node.bootc.dev";
/// The name of a configuration that is given none.
pub const DEFAULT_NAME: &str = "cluster";
/// Where bootc-operator installs its workloads.
pub const NAMESPACE: &str = "bootc-operator";

resource! {
    /// Settings of the controller.
    controller: ControllerSpec, ControllerSettings, "deployment" / "bootc-operator-controller-manager" {
        /// Fall back to HTTP for registries without TLS.
        "allowInsecureRegistry" allow_insecure_registry: bool = false,
        "allow-insecure-registry" allow_insecure_registry: bool;

        /// How often image tags are resolved to digests.
        "tagResolutionPeriodSeconds" tag_resolution_period_seconds: Period = Period::constant(300),
        "tag-resolution-interval" tag_resolution_interval: std::time::Duration;
    }

    /// Settings of the daemon on each node.
    daemon: DaemonSpec, DaemonSettings, "daemonset" / "bootc-operator-daemon" {
        /// How often bootc is polled when file notifications are unavailable.
        "statusPollPeriodSeconds" status_poll_period_seconds: Period = Period::constant(300),
        "bootc-poll-interval" bootc_poll_interval: std::time::Duration;
    }
}

/// The field that the policy's `insecureRegistry` setting governs.
pub(crate) const INSECURE_REGISTRY: &str = "allowInsecureRegistry";

impl Component {
    /// The arguments to kubectl that restart this workload.
    pub fn restart(&self, namespace: &str) -> String {
        format!("-n {namespace} rollout restart {}/{}", self.workload_kind, self.workload)
    }
}

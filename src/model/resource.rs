//! The resource. Every rule, schema, flag and table takes its fields from the declaration below.

use std::time::Duration;

use super::declare::resource;
use super::field::{Component, Field, Values, WorkloadKind};
use super::period::Period;
use super::value::FieldType;

/// The name of a configuration that is given none.
pub const DEFAULT_NAME: &str = "cluster";
/// Where bootc-operator installs its workloads.
pub const NAMESPACE: &str = "bootc-operator";

/// The label and value that bootc-operator's workloads and pods carry, however they were installed.
pub const NAME_LABEL: (&str, &str) = ("app.kubernetes.io/name", "bootc-operator");
/// The label of bootc-operator's pods whose value is a component's key.
pub const COMPONENT_LABEL: &str = "app.kubernetes.io/component";

resource! {
    /// Settings of the controller.
    section controller as CONTROLLER {
        spec_type: ControllerSpec,
        settings_type: ControllerSettings,
        workload_kind: Deployment,
        workload_name: "bootc-operator-controller-manager",
        container_name: "manager",

        /// Fall back to HTTP for registries without TLS.
        field allow_insecure_registry: bool {
            key: "allowInsecureRegistry",
            default: false,
            flag: "allow-insecure-registry",
            setting: allow_insecure_registry as bool,
        }

        /// How often image tags are resolved to digests.
        field tag_resolution_period_seconds: Period {
            key: "tagResolutionPeriodSeconds",
            default: Period::constant(300),
            flag: "tag-resolution-interval",
            setting: tag_resolution_interval as Duration,
        }
    }

    /// Settings of the daemon on each node.
    section daemon as DAEMON {
        spec_type: DaemonSpec,
        settings_type: DaemonSettings,
        workload_kind: DaemonSet,
        workload_name: "bootc-operator-daemon",
        container_name: "daemon",

        /// How often bootc is polled when file notifications are unavailable.
        field status_poll_period_seconds: Period {
            key: "statusPollPeriodSeconds",
            default: Period::constant(300),
            flag: "bootc-poll-interval",
            setting: bootc_poll_interval as Duration,
        }
    }
}

/// The name of the field that the policy's `insecureRegistry` setting governs.
pub const INSECURE_REGISTRY: &str = "controller.allowInsecureRegistry";

impl Component {
    /// Whether a pod with these labels is one of this component's.
    pub fn is_labelled<'l>(&self, label: impl Fn(&str) -> Option<&'l str>) -> bool {
        label(NAME_LABEL.0) == Some(NAME_LABEL.1) && label(COMPONENT_LABEL) == Some(self.key)
    }

    /// The fields of this section.
    pub fn fields(&self) -> impl Iterator<Item = &'static Field> {
        FIELDS.iter().filter(|field| field.section == self.key)
    }

    /// The command that restarts this workload, whatever its name. bootc-operator's chart puts no
    /// component label on the workloads, so their kind tells them apart.
    pub(crate) fn restart(&self, namespace: &str) -> String {
        let (label, value) = NAME_LABEL;
        format!("kubectl -n {namespace} rollout restart {} -l {label}={value}", self.workload_kind)
    }
}

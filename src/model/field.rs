//! The table of sections and fields that the rules walk.

use super::value::Value;
use crate::document::Node;
use crate::report::Diagnostic;

/// The kinds of object that bootc-operator's pods belong to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum WorkloadKind {
    /// `apps/v1` Deployment.
    Deployment,
    /// `apps/v1` DaemonSet.
    DaemonSet,
}

impl WorkloadKind {
    /// As a manifest's `kind` spells it.
    pub fn kind(self) -> &'static str {
        match self {
            Self::Deployment => "Deployment",
            Self::DaemonSet => "DaemonSet",
        }
    }
}

/// As kubectl's arguments spell it.
impl std::fmt::Display for WorkloadKind {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::Deployment => "deployment",
            Self::DaemonSet => "daemonset",
        })
    }
}

/// A workload, and the section of `spec` that it reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Component {
    /// The key under `spec`.
    pub key: &'static str,
    /// What makes its pods.
    pub workload_kind: WorkloadKind,
    /// The name of the workload, and of its service account.
    pub workload: &'static str,
    /// The name of its container, and of its program.
    pub(crate) container: &'static str,
    pub(crate) path: &'static str,
    pub(crate) keys: &'static [&'static str],
}

/// One field of the resource.
#[derive(Debug)]
pub struct Field {
    /// The key of its section.
    pub section: &'static str,
    /// Its key within the section.
    pub key: &'static str,
    /// Its path below `spec`.
    pub name: &'static str,
    /// The workload's flag, without dashes.
    pub flag: &'static str,
    pub(crate) read: fn(&Node<'_>) -> Result<Value, Diagnostic>,
    pub(crate) default: fn() -> Value,
}

/// A section and a key identify a field.
impl PartialEq for Field {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Eq for Field {}

/// The values of some fields.
#[derive(Debug, Default)]
pub(crate) struct Values(pub(crate) Vec<(&'static Field, Value)>);

impl Values {
    /// `name` is the field's path below `spec`.
    pub(crate) fn get(&self, name: &str) -> Option<Value> {
        self.0.iter().find(|(field, _)| field.name == name).map(|(_, value)| *value)
    }
}

impl Field {
    /// The value when the field is omitted.
    pub fn default_value(&self) -> Value {
        (self.default)()
    }

    /// Whether the field is a period.
    pub fn is_period(&self) -> bool {
        matches!(self.default_value(), Value::Duration(_))
    }

    /// The path from the top of the object.
    pub fn path(&self) -> String {
        format!("spec.{}", self.name)
    }
}

//! Settles each value: a flag beats the resource, which beats the default.

use std::collections::BTreeMap;
use std::fmt;

use serde::ser::SerializeStruct;
use serde::{Serialize, Serializer};

use crate::diagnostic::Diagnostic;
use crate::field::Value;
use crate::flags::Flags;
use crate::resource::{ControllerSettings, DaemonSettings, FIELDS, Workloads};
use crate::stored::Config;

/// Where a value came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Source {
    /// The workload's command line.
    Flag,
    /// The configuration. The API server fills in defaults, so a stored one states every field.
    Resource,
    /// Neither.
    Default,
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Source::Flag => "flag",
            Source::Resource => "resource",
            Source::Default => "default",
        })
    }
}

impl Serialize for Source {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// Which configuration was read.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Origin {
    /// `metadata.name`.
    pub name: String,
    /// `metadata.uid`, which a file may lack.
    pub uid: Option<String>,
    /// `metadata.generation`, which a file may lack.
    pub generation: Option<i64>,
}

/// One settled value.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Setting {
    /// The field's path below `spec`, such as `daemon.statusPollPeriodSeconds`.
    #[serde(skip)]
    pub name: &'static str,
    /// What the workload runs with.
    pub value: Value,
    /// Why.
    pub source: Source,
}

/// What the workloads run with. It is a snapshot, which nothing in the cluster can change.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Resolved {
    /// The configuration, if there is one.
    pub config: Option<Origin>,
    /// The controller's settings.
    pub controller: ControllerSettings,
    /// The daemon's settings.
    pub daemon: DaemonSettings,
    /// Every value with its source.
    pub settings: Vec<Setting>,
    /// Warnings, such as for a field of a newer CRD.
    pub diagnostics: Vec<Diagnostic>,
}

/// The form that `bootc-config resolve --output json` prints.
impl Serialize for Resolved {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let settings: BTreeMap<_, _> =
            self.settings.iter().map(|setting| (setting.name, setting)).collect();
        let mut object = serializer.serialize_struct("Resolved", 3)?;
        object.serialize_field("config", &self.config)?;
        object.serialize_field("settings", &settings)?;
        object.serialize_field("diagnostics", &self.diagnostics)?;
        object.end()
    }
}

impl Resolved {
    /// The JSON form of a failure. It has no settings, since an error never turns into defaults.
    #[doc(hidden)]
    pub fn failure(diagnostics: &[Diagnostic]) -> serde_json::Value {
        serde_json::json!({"config": null, "settings": {}, "diagnostics": diagnostics})
    }
}

/// Lays `flags` over `config`, and that over the defaults.
pub fn resolve(config: Option<&Config>, flags: &Flags) -> Resolved {
    let mut workloads = Workloads::default();
    let mut settings = Vec::new();
    for field in FIELDS {
        let stating =
            config.filter(|config| config.stated.iter().any(|own| own.name == field.name));
        let (value, source) = match (flags.value(field), stating) {
            (Some(value), _) => (value, Source::Flag),
            (None, Some(config)) => ((field.get)(&config.spec), Source::Resource),
            (None, None) => (field.default_value(), Source::Default),
        };
        (field.set)(&mut workloads, value);
        settings.push(Setting { name: field.name, value, source });
    }
    let Workloads { controller, daemon } = workloads;
    Resolved {
        config: config.map(|config| config.origin.clone()),
        controller,
        daemon,
        settings,
        diagnostics: config.map(|config| config.warnings.clone()).unwrap_or_default(),
    }
}

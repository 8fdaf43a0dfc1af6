//! Settles each value: a flag beats the resource, which beats the default.

use std::collections::BTreeMap;

use serde::ser::SerializeStruct;
use serde::{Serialize, Serializer};

use crate::cluster::stored::{Config, Origin};
use crate::model::{ControllerSettings, DaemonSettings, FIELDS, Flags, Source, Value, Values};
use crate::report::Diagnostic;

/// One settled value. `bootc-config-loader` returns these within [`Resolved`], which has an example.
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
///
/// ```
/// fn log(resolved: &bootc_config::Resolved) -> Vec<String> {
///     resolved.settings.iter().map(|it| format!("{} = {} ({})", it.name, it.value, it.source)).collect()
/// }
/// # let resolved = bootc_config::internal::flags::resolve(None, &Default::default());
/// assert!(log(&resolved).contains(&"daemon.statusPollPeriodSeconds = 300s (default)".into()));
/// ```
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
    let (mut values, mut settings) = (Values::default(), Vec::new());
    for field in FIELDS {
        let (value, source) =
            match (flags.value(field), config.and_then(|config| config.stated.get(field.name))) {
                (Some(value), _) => (value, Source::Flag),
                (None, Some(value)) => (value, Source::Resource),
                (None, None) => (field.default_value(), Source::Default),
            };
        values.0.push((field, value));
        settings.push(Setting { name: field.name, value, source });
    }
    Resolved {
        config: config.map(|config| config.origin.clone()),
        controller: ControllerSettings::new(&values),
        daemon: DaemonSettings::new(&values),
        settings,
        diagnostics: config.map(|config| config.warnings.clone()).unwrap_or_default(),
    }
}

//! What a container's log says that it runs with, and whether a new pod would load the same.

use bootc_config::internal::edit::changes;
use bootc_config::internal::flags::{Flags, resolve};
use bootc_config::internal::installed::{Crd, load};
use bootc_config::internal::resource::{COMPONENTS, Component, Field};
use bootc_config::internal::text::escape;
use bootc_config::{Source, Value};
use serde::Deserialize;
use serde_json::json;
use sha2::{Digest, Sha256};

use super::resource::Stored;
use super::workloads::Workload;
use crate::snapshot::Faults;

/// How `exec` begins each line of its log. Every release must keep to the form of 0.1.0.
pub const LOG_PREFIX: &str = "bootc-config: ";
const OWN_LOADER: &str = "Loaded operator configuration";

/// The start-up line of an operator that has its own loader.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Loaded {
    source: String,
    uid: Option<String>,
    generation: Option<i64>,
    #[serde(default)]
    cli_overrides: Option<Vec<String>>,
}

/// All that the start of a log shows.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Evidence {
    /// One for each field of the component, from `exec`.
    values: Option<Vec<Value>>,
    loaded: Option<Loaded>,
}

impl Evidence {
    pub fn read(log: &str, component: &Component) -> Self {
        let logged = |field: &Field| {
            let (value, _source) = log.lines().find_map(|line| {
                line.strip_prefix(LOG_PREFIX)?
                    .strip_prefix(field.name)?
                    .strip_prefix('=')?
                    .split_once(" (")
            })?;
            Flags::read(&[format!("--{}={value}", field.flag)]).value(field)
        };
        // zap writes either a JSON object, or columns of which the last is one.
        let own = |line: &str| serde_json::from_str(&line[line.find('{')?..]).ok();
        Self {
            values: component.fields().map(logged).collect(),
            loaded: log.lines().filter(|line| line.contains(OWN_LOADER)).find_map(own),
        }
    }
}

/// How a running container compares with a new one.
#[derive(Clone, Debug, PartialEq)]
pub enum Standing {
    /// It runs with what a new one would load.
    Current,
    /// It runs with these values, which a new one would not.
    Stale(Vec<Value>),
    /// It loaded this other revision, whose values are not known.
    Outdated(String),
    /// Its log does not say.
    Silent,
}

/// What a pod of one workload would load now.
pub struct Expected {
    pub component: &'static Component,
    /// One for each field. A flag that holds a variable has none that we can know.
    pub values: Vec<Option<Value>>,
    /// Of all that a pod's settings depend on.
    pub checksum: String,
    /// `uid/generation`, or `defaults`.
    pub revision: String,
    /// The flags of the fields that the resource moves from their defaults.
    moved: Vec<&'static str>,
    has_newer_fields: bool,
    flags_win: bool,
}

impl Expected {
    /// Fails as the pod would, if `stored` is not valid.
    pub fn new(
        workload: &Workload,
        stored: Option<&Stored>,
        crd: Option<&Crd>,
    ) -> Result<Self, Faults> {
        let component = workload.component;
        let config = stored.map(|stored| load(&stored.json, None)).transpose()?;
        let own = |flags: &Flags| {
            let settings = resolve(config.as_ref(), flags).settings.into_iter();
            settings
                .filter(|setting| component.fields().any(|field| field.name == setting.name))
                .zip(component.fields())
        };
        let values: Vec<_> = own(&workload.flags())
            .map(|(setting, field)| (!workload.has_variable(field)).then_some(setting.value))
            .collect();
        let flags_win = crd.is_none_or(Crd::is_implemented);
        // Where the resource beats a flag, even a default that is spelt out makes a difference.
        let stated: Vec<_> = own(&Flags::default())
            .filter(|(setting, field)| {
                if flags_win {
                    setting.value != field.default_value()
                } else {
                    setting.source == Source::Resource
                }
            })
            .collect();
        let is_anothers = |path: &str| {
            COMPONENTS.iter().any(|other| {
                other.key != component.key && path.split('.').next() == Some(other.key)
            })
        };
        let newer: Vec<_> = stored
            .iter()
            .flat_map(|stored| changes(None, &stored.json))
            .filter(|change| change.old.is_null() && !is_anothers(&change.path))
            .map(|change| (change.path, change.new))
            .collect();
        let overriding: Vec<_> = stated
            .iter()
            .filter(|_| !flags_win)
            .map(|(setting, _)| (setting.name, setting.value))
            .collect();
        let digest = Sha256::digest(json!([values, overriding, newer]).to_string());
        Ok(Self {
            component,
            values,
            checksum: digest.iter().take(8).map(|byte| format!("{byte:02x}")).collect(),
            revision: revision(config.as_ref().and_then(|config| {
                Some((config.origin.uid.as_deref()?, config.origin.generation?))
            })),
            moved: stated.iter().map(|(_, field)| field.flag).collect(),
            has_newer_fields: !newer.is_empty(),
            flags_win,
        })
    }

    /// `restarted_for` is the pod's annotation, which proves what the values of a past revision were.
    pub fn standing(&self, evidence: &Evidence, restarted_for: Option<&str>) -> Standing {
        let loaded = match (&evidence.values, &evidence.loaded) {
            (None, None) => return Standing::Silent,
            // `exec` passes flags, which count for nothing if the operator's own loader beats them.
            (Some(_), Some(loaded)) if !self.flags_win => loaded,
            (None, Some(loaded)) => loaded,
            (Some(values), _) => {
                let agree = values
                    .iter()
                    .zip(&self.values)
                    .all(|(value, expected)| expected.is_none_or(|it| it == *value));
                return if agree { Standing::Current } else { Standing::Stale(values.clone()) };
            }
        };
        let theirs = revision(loaded.uid.as_deref().zip(loaded.generation));
        let is_flag = |flag: &str| {
            self.flags_win
                && loaded
                    .cli_overrides
                    .iter()
                    .flatten()
                    .any(|name| name.trim_start_matches('-') == flag)
        };
        let nothing_counts = match loaded.source == DEFAULTS {
            true => self.moved.iter().all(|flag| is_flag(flag)),
            false => self.component.fields().all(|field| is_flag(field.flag)),
        };
        let is_vouched_for = restarted_for
            .is_some_and(|note| note.starts_with(&format!("{} {theirs} ", self.checksum)));
        match loaded.generation {
            _ if theirs == self.revision
                || is_vouched_for
                || nothing_counts && !self.has_newer_fields =>
            {
                Standing::Current
            }
            None => Standing::Outdated("the defaults".into()),
            Some(generation) => Standing::Outdated(format!(
                "generation {generation} of {}",
                escape(&loaded.source, 300)
            )),
        }
    }

    /// The values of a new pod, in words.
    pub fn describe(&self) -> String {
        describe(self.component, self.values.iter().copied())
    }
}

const DEFAULTS: &str = "defaults";

fn revision(of: Option<(&str, i64)>) -> String {
    of.map_or(DEFAULTS.into(), |(uid, generation)| format!("{uid}/{generation}"))
}

/// Values as the resource writes them. A component's only field needs no name.
pub fn describe(component: &Component, values: impl Iterator<Item = Option<Value>>) -> String {
    let named = component.fields().zip(values).map(|(field, value)| {
        let value = value.map_or("its flag's value".into(), |value| json!(value).to_string());
        if component.fields().count() == 1 { value } else { format!("{}={value}", field.key) }
    });
    named.collect::<Vec<_>>().join(" ")
}

/// The line of a crashed container's log that tells most: the loader's last error, or else the last.
pub fn last_error(log: &str) -> Option<String> {
    let lines = || log.lines().rev().filter(|line| !line.trim().is_empty());
    let ours = lines().find_map(|line| line.strip_prefix(LOG_PREFIX)?.strip_prefix("error: "));
    // A Go program follows its error with a stack trace.
    let theirs = || {
        lines().find(|line| {
            line.contains("ERROR") || line.contains("\"error\"") || line.starts_with("panic:")
        })
    };
    ours.or_else(theirs).or_else(|| lines().next()).map(|line| escape(line, 600))
}

//! What a pod's init container loaded. The same text pins the values for the main container, and
//! shows them in the pod's status as a termination message.

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::resolve::{Resolved, resolve};
use crate::cluster::stored::{Config, Origin};
use crate::model::{FIELDS, Field, Flags, Period, Source, Value, Values};
use crate::report::{Code, Diagnostic, escape};

/// A later format may add keys under this number. One that changes their meaning takes the next.
const VERSION: u64 = 1;

/// The values that a pod keeps, before its own flags.
#[derive(Clone, Debug, PartialEq)]
pub struct Pinned {
    /// The configuration that they came from, if there was one.
    pub config: Option<Origin>,
    values: Vec<(&'static Field, Value, Source)>,
}

#[derive(Serialize, Deserialize)]
struct Message {
    version: u64,
    config: Option<Identity>,
    settings: BTreeMap<String, Entry>,
}

#[derive(Serialize, Deserialize)]
struct Identity {
    name: String,
    uid: Option<String>,
    generation: Option<i64>,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    value: Json,
    source: String,
}

impl From<&Resolved> for Pinned {
    fn from(resolved: &Resolved) -> Self {
        let values = FIELDS.iter().zip(&resolved.settings);
        Self {
            config: resolved.config.clone(),
            values: values.map(|(field, setting)| (field, setting.value, setting.source)).collect(),
        }
    }
}

impl Pinned {
    /// Reads what `Display` wrote, in this release or an earlier one.
    pub fn parse(text: &str) -> Result<Self, Diagnostic> {
        let unreadable = |cause: &str| {
            Diagnostic::error(
                Code::Syntax,
                format!("cannot read pinned values: {}", escape(cause, 200)),
            )
        };
        let message: Message =
            serde_json::from_str(text).map_err(|error| unreadable(&error.to_string()))?;
        if message.version != VERSION {
            return Err(unreadable(&format!("their version is {}", message.version)));
        }
        let read = |field: &'static Field| {
            // A release that did not know the field passed no flag for it.
            let Some(entry) = message.settings.get(field.name) else {
                return Ok((field, field.default_value(), Source::Default));
            };
            let value = match field.default_value() {
                Value::Bool(_) => entry.value.as_bool().map(Value::Bool),
                Value::Duration(_) => (entry.value.as_f64().and_then(Period::exactly))
                    .map(|period| Value::Duration(Duration::from(period))),
            };
            let mut sources = [Source::Resource, Source::Default].into_iter();
            let source = sources.find(|source| source.to_string() == entry.source);
            let valid = value.zip(source).map(|(value, source)| (field, value, source));
            valid.ok_or_else(|| unreadable(&format!("{} is not valid", field.name)))
        };
        let values = FIELDS.iter().map(read).collect::<Result<_, _>>()?;
        if !FIELDS.iter().any(|field| message.settings.contains_key(field.name)) {
            return Err(unreadable("there are none"));
        }
        let origin = |Identity { name, uid, generation }| Origin { name, uid, generation };
        Ok(Self { config: message.config.map(origin), values })
    }

    /// The value of `field` that `exec` passes.
    pub fn value(&self, field: &Field) -> Value {
        let own = self.values.iter().find(|(own, ..)| *own == field);
        own.map_or(field.default_value(), |(_, value, _)| *value)
    }

    /// What the loader gave.
    pub fn resolved(&self) -> Resolved {
        let stated = self.values.iter().filter(|(.., source)| *source == Source::Resource);
        let stated = Values(stated.map(|(field, value, _)| (*field, *value)).collect());
        let config =
            self.config.clone().map(|origin| Config { origin, stated, warnings: Vec::new() });
        resolve(config.as_ref(), &Flags::default())
    }
}

/// One line of JSON, far below the 4,096 bytes that a kubelet keeps.
impl fmt::Display for Pinned {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let identity = |Origin { name, uid, generation }| Identity { name, uid, generation };
        let entry = |(field, value, source): &(&Field, Value, Source)| {
            (
                field.name.into(),
                Entry { value: serde_json::json!(value), source: source.to_string() },
            )
        };
        let message = Message {
            version: VERSION,
            config: self.config.clone().map(identity),
            settings: self.values.iter().map(entry).collect(),
        };
        f.write_str(&serde_json::to_string(&message).map_err(|_| fmt::Error)?)
    }
}

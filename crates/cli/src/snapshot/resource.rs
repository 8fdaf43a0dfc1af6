//! The CRD, and the configurations that are stored under it.

use std::collections::BTreeMap;

use bootc_config::internal::stored::too_many;
use serde::Deserialize;
use serde_json::Value;

use super::{Condition, Crd, Faults, Timestamp};

/// The metadata of any object, as far as a command reads it.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Metadata {
    pub name: String,
    pub namespace: String,
    pub uid: String,
    pub resource_version: String,
    pub generation: Option<i64>,
    pub creation_timestamp: Option<Timestamp>,
    pub deletion_timestamp: Option<Timestamp>,
    pub finalizers: Vec<String>,
    pub labels: BTreeMap<String, String>,
    pub annotations: BTreeMap<String, String>,
}

#[derive(Clone, Debug)]
pub struct Definition {
    pub metadata: Metadata,
    pub conditions: Vec<Condition>,
    pub serves_our_version: bool,
    /// Unless it has none for our version.
    pub schema: Option<Crd>,
}

/// A configuration, valid or not.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "Value")]
pub struct Stored {
    pub metadata: Metadata,
    /// All of it, with the fields that we do not know.
    pub json: Value,
}

impl TryFrom<Value> for Stored {
    type Error = serde_json::Error;

    fn try_from(json: Value) -> Result<Self, Self::Error> {
        Ok(Self { metadata: Metadata::deserialize(&json["metadata"])?, json })
    }
}

impl Stored {
    pub fn name(&self) -> &str {
        &self.metadata.name
    }

    pub fn is_terminating(&self) -> bool {
        self.metadata.deletion_timestamp.is_some()
    }
}

/// The one configuration, if there is any.
pub fn at_most_one(all: &[Stored]) -> Result<Option<&Stored>, Faults> {
    if all.len() <= 1 {
        return Ok(all.first());
    }
    let names: Vec<_> = all.iter().map(|object| object.name().into()).collect();
    Err(vec![too_many(&names, false)])
}

/// One state of the cluster's configuration.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Revision {
    /// There is none. Unlike a generation, this state can come back after another.
    Defaults,
    Stored {
        uid: String,
        generation: i64,
    },
}

impl Revision {
    pub fn new(uid: Option<&str>, generation: Option<i64>) -> Self {
        let stored = |(uid, generation): (&str, _)| Self::Stored { uid: uid.into(), generation };
        uid.zip(generation).map_or(Self::Defaults, stored)
    }
}

/// A workload's values, and the revision that they were taken from. Annotations spell it
/// `CHECKSUM UID/GENERATION` or `CHECKSUM defaults`, and add one word of their own.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Target {
    pub checksum: String,
    pub revision: Revision,
}

impl Target {
    /// The target in an annotation, and its last word.
    pub fn parse(annotation: &str) -> Option<(Self, &str)> {
        let mut words = annotation.splitn(3, ' ');
        let (checksum, revision, last) = (words.next()?.into(), words.next()?, words.next()?);
        let revision = match revision.split_once('/') {
            Some((uid, generation)) => Revision::new(Some(uid), Some(generation.parse().ok()?)),
            None => (revision == "defaults").then_some(Revision::Defaults)?,
        };
        Some((Self { checksum, revision }, last))
    }

    pub fn annotation(&self, last: impl std::fmt::Display) -> String {
        match &self.revision {
            Revision::Defaults => format!("{} defaults {last}", self.checksum),
            Revision::Stored { uid, generation } => {
                format!("{} {uid}/{generation} {last}", self.checksum)
            }
        }
    }
}

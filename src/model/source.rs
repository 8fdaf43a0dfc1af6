//! The three places that a value can come from.

use std::fmt;

use serde::{Serialize, Serializer};

/// Where a value came from.
///
/// ```
/// assert_eq!(bootc_config::Source::Flag.to_string(), "flag");
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Source {
    /// The workload's command line.
    Flag,
    /// The configuration. Under a CRD with defaults, a stored one states every field.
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

//! The types that a field may have, and the one form in which the rules handle their values.

use std::fmt;
use std::time::Duration;

use serde::{Serialize, Serializer};

use super::period::Period;
use crate::document::{Data, Node};
use crate::report::Diagnostic;

/// What a workload runs with for one field.
///
/// ```
/// let period = bootc_config::Value::Duration(std::time::Duration::from_millis(1500));
/// assert_eq!(format!("--bootc-poll-interval={period}"), "--bootc-poll-interval=1.5s");
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Value {
    /// On or off.
    Bool(bool),
    /// Above zero. Only a flag can give a fraction of a second.
    Duration(Duration),
}

/// The value as Go's flags read it: `true`, `300s`, `1.5s`.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Value::Bool(value) => value.fmt(f),
            Value::Duration(value) if value.subsec_nanos() == 0 => {
                write!(f, "{}s", value.as_secs())
            }
            Value::Duration(value) => {
                let nanos = format!("{:09}", value.subsec_nanos());
                write!(f, "{}.{}s", value.as_secs(), nanos.trim_end_matches('0'))
            }
        }
    }
}

/// A boolean, or a number of seconds.
impl Serialize for Value {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        match self {
            Value::Bool(value) => to.serialize_bool(*value),
            Value::Duration(value) if value.subsec_nanos() == 0 => {
                to.serialize_u64(value.as_secs())
            }
            Value::Duration(value) => to.serialize_f64(value.as_nanos() as f64 / 1e9),
        }
    }
}

/// A type that a field may have.
pub(crate) trait FieldType: Copy {
    /// What the workload gets.
    type Plain;

    fn read(node: &Node<'_>) -> Result<Self, Diagnostic>;
    fn value(self) -> Value;
    /// The reverse of `value`.
    fn from_value(value: Value) -> Option<Self>;
    fn plain(value: Value) -> Option<Self::Plain>;
}

impl FieldType for bool {
    type Plain = bool;

    fn read(node: &Node<'_>) -> Result<Self, Diagnostic> {
        if let Data::Bool(value) = node.data {
            return Ok(value);
        }
        let help = match node.text() {
            Some("true" | "false") => "remove the quotes",
            _ => "write true or false",
        };
        // No automatic fix may turn something on.
        let off = node.text().filter(|text| *text == "false").map(Into::into);
        Err(node.wrong_type("true or false").help(help).replace(off, false))
    }

    fn value(self) -> Value {
        Value::Bool(self)
    }

    fn from_value(value: Value) -> Option<Self> {
        Self::plain(value)
    }

    fn plain(value: Value) -> Option<bool> {
        if let Value::Bool(value) = value { Some(value) } else { None }
    }
}

impl FieldType for Period {
    type Plain = Duration;

    fn read(node: &Node<'_>) -> Result<Self, Diagnostic> {
        Period::read(node)
    }

    fn value(self) -> Value {
        Value::Duration(self.into())
    }

    fn from_value(value: Value) -> Option<Self> {
        Period::exactly(Self::plain(value)?.as_secs_f64())
    }

    fn plain(value: Value) -> Option<Duration> {
        if let Value::Duration(value) = value { Some(value) } else { None }
    }
}

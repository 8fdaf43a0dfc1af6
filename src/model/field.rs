//! Turns the declaration in `resource` into types, and into the table that the rules walk.

use std::fmt;
use std::time::Duration;

use serde::{Serialize, Serializer};

use crate::diagnostic::Diagnostic;
use crate::document::{Data, Node};
use crate::period::Period;
use crate::resource::{FIELDS, Spec, Workloads};

/// What a workload runs with for one field.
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

/// A workload, and the section of `spec` that it reads.
#[derive(Debug)]
pub struct Component {
    /// The key under `spec`.
    pub key: &'static str,
    /// `deployment` or `daemonset`.
    pub workload_kind: &'static str,
    /// The name of the workload, and of its service account.
    pub workload: &'static str,
    pub(crate) path: &'static str,
    pub(crate) keys: &'static [&'static str],
}

impl Component {
    /// The fields of this section.
    pub fn fields(&self) -> impl Iterator<Item = &'static Field> {
        FIELDS.iter().filter(|field| field.section == self.key)
    }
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
    pub(crate) read: fn(&mut Spec, &Node<'_>) -> Result<(), Diagnostic>,
    pub(crate) get: fn(&Spec) -> Value,
    pub(crate) set: fn(&mut Workloads, Value),
}

impl Field {
    /// The value when the field is omitted.
    pub fn default_value(&self) -> Value {
        (self.get)(&Spec::DEFAULT)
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

/// A type that a field may have.
pub(crate) trait FieldType: Copy {
    /// What the workload gets.
    type Plain;

    fn read(node: &Node<'_>) -> Result<Self, Diagnostic>;
    fn value(self) -> Value;
    fn assign(target: &mut Self::Plain, value: Value);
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
        Err(node.wrong_type("true or false").help(help))
    }

    fn value(self) -> Value {
        Value::Bool(self)
    }

    fn assign(target: &mut bool, value: Value) {
        if let Value::Bool(value) = value {
            *target = value;
        }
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

    fn assign(target: &mut Duration, value: Value) {
        if let Value::Duration(value) = value {
            *target = value;
        }
    }
}

/// Each field takes two lines: its form in the resource, then its form in the workload.
macro_rules! resource {
    ($(
        $(#[$section_doc:meta])+
        $section:ident: $Spec:ident, $Settings:ident, $workload_kind:literal / $workload:literal {$(
            $(#[$doc:meta])+
            $key:tt $name:ident: $Type:ty = $default:expr,
            $flag:literal $plain:ident: $Plain:ty;
        )+}
    )+) => {
        /// The `spec` of a configuration, after defaults.
        #[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
        #[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
        #[serde(default, deny_unknown_fields)]
        #[non_exhaustive]
        pub struct Spec {
            $($(#[$section_doc])+ pub $section: $Spec,)+
        }

        impl Spec {
            pub(crate) const DEFAULT: Self = Self { $($section: $Spec { $($name: $default,)+ },)+ };
        }

        impl Default for Spec {
            fn default() -> Self {
                Self::DEFAULT
            }
        }

        #[derive(Clone, Debug, Default, PartialEq, Eq)]
        pub(crate) struct Workloads {
            $(pub(crate) $section: $Settings,)+
        }

        $(
            #[doc = concat!("`spec.", stringify!($section), "`, after defaults.")]
            #[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
            #[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
            #[serde(default, deny_unknown_fields)]
            #[non_exhaustive]
            pub struct $Spec {
                $($(#[$doc])+ #[serde(rename = $key)] pub $name: $Type,)+
            }

            impl Default for $Spec {
                fn default() -> Self {
                    Spec::DEFAULT.$section
                }
            }

            #[doc = concat!("What the ", stringify!($section), " runs with.")]
            #[derive(Clone, Debug, PartialEq, Eq)]
            #[non_exhaustive]
            pub struct $Settings {
                $($(#[$doc])+ pub $plain: $Plain,)+
            }

            impl Default for $Settings {
                fn default() -> Self {
                    Self { $($plain: Spec::DEFAULT.$section.$name.into(),)+ }
                }
            }
        )+

        pub(crate) const SECTIONS: &[&str] = &[$(stringify!($section),)+];

        /// Every workload.
        pub static COMPONENTS: &[Component] = &[$(
            Component {
                key: stringify!($section),
                workload_kind: $workload_kind,
                workload: $workload,
                path: concat!("spec.", stringify!($section)),
                keys: &[$($key,)+],
            },
        )+];

        /// Every field.
        pub static FIELDS: &[$crate::field::Field] = &[$($(
            $crate::field::Field {
                section: stringify!($section),
                key: $key,
                name: concat!(stringify!($section), ".", $key),
                flag: $flag,
                read: |spec, node| {
                    spec.$section.$name = $crate::field::FieldType::read(node)?;
                    Ok(())
                },
                get: |spec| $crate::field::FieldType::value(spec.$section.$name),
                set: |workloads, value| {
                    <$Type as $crate::field::FieldType>::assign(&mut workloads.$section.$plain, value)
                },
            },
        )+)+];
    };
}
pub(crate) use resource;

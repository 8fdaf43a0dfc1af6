//! The resource's declaration, and the settings and flags that refer to its fields.

mod declare;
mod field;
mod flags;
mod period;
mod resource;
mod settings;
mod value;

pub(crate) use field::Values;
pub use field::{Component, Field};
pub use flags::Flags;
pub use period::Period;
pub(crate) use resource::SECTIONS;
pub use resource::{
    COMPONENTS, ControllerSettings, ControllerSpec, DEFAULT_NAME, DaemonSettings, DaemonSpec,
    FIELDS, INSECURE_REGISTRY, NAME_LABEL, NAMESPACE, Spec,
};
#[cfg(feature = "schema")]
pub(crate) use settings::Bounds;
pub use settings::PolicySettings;
pub(crate) use settings::{InsecureRegistry, UnknownFields};
pub use value::Value;

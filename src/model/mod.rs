//! The resource's declaration, and the settings and flags that refer to its fields.

mod command_line;
mod declare;
mod field;
mod flags;
mod period;
mod resource;
mod settings;
mod source;
mod value;
mod variables;

pub use command_line::CommandLine;
pub(crate) use field::Values;
pub use field::{Component, Field, WorkloadKind};
pub use flags::Flags;
pub use period::Period;
pub(crate) use resource::SECTIONS;
pub use resource::{
    COMPONENT_LABEL, COMPONENTS, CONTROLLER, ControllerSettings, ControllerSpec, DAEMON,
    DEFAULT_NAME, DaemonSettings, DaemonSpec, FIELDS, INSECURE_REGISTRY, NAME_LABEL, NAMESPACE,
    Spec,
};
#[cfg(feature = "schema")]
pub(crate) use settings::Bounds;
pub use settings::PolicySettings;
pub(crate) use settings::{InsecureRegistry, UnknownFields};
pub use source::Source;
pub use value::Value;

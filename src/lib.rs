//! The rules for bootc-operator's `BootcOperatorConfig`.
//!
//! The admission policy, the loader, the command line and the JavaScript package all call this
//! crate, so they give one verdict. It does no I/O.
//!
//! ```
//! use bootc_config::{Code, PolicySettings, check};
//!
//! let manifest = "
//! apiVersion: node.bootc.dev/v1alpha1
//! kind: BootcOperatorConfig
//! metadata: {name: cluster}
//! spec:
//!   daemon: {statusPollPeriodSeconds: 5m}
//! ";
//! let report = check(manifest, &PolicySettings::default());
//! assert_eq!(report.diagnostics[0].code, Code::WrongType);
//! assert_eq!(report.diagnostics[0].help.as_deref(), Some("write 300"));
//! ```

// Without the reader, the parts of the document model that only it fills in go unused.
#![cfg_attr(not(feature = "manifest"), allow(dead_code))]

#[path = "ops/admission.rs"]
mod admission;
#[cfg(feature = "manifest")]
#[path = "ops/check.rs"]
mod check;
#[path = "report/diagnostic.rs"]
mod diagnostic;
#[path = "document/node.rs"]
mod document;
#[path = "syntax/duration.rs"]
mod duration;
#[cfg(feature = "manifest")]
#[path = "ops/edit.rs"]
mod edit;
#[path = "model/field.rs"]
mod field;
#[path = "model/flags.rs"]
mod flags;
#[path = "document/json.rs"]
mod json;
#[path = "document/limits.rs"]
mod limits;
#[cfg(feature = "manifest")]
#[path = "document/manifest/mod.rs"]
mod manifest;
#[cfg(feature = "manifest")]
#[path = "rules/metadata.rs"]
mod metadata;
#[path = "syntax/names.rs"]
mod names;
#[path = "model/period.rs"]
mod period;
#[path = "report/quote.rs"]
mod quote;
#[path = "ops/resolve.rs"]
mod resolve;
#[path = "model/resource.rs"]
mod resource;
#[cfg(feature = "schema")]
#[path = "ops/schema.rs"]
mod schema;
#[path = "model/settings.rs"]
mod settings;
#[path = "rules/singleton.rs"]
mod singleton;
#[path = "cluster/stored.rs"]
mod stored;
#[path = "rules/suggest.rs"]
mod suggest;
#[path = "rules/spec.rs"]
mod validate;

#[cfg(feature = "manifest")]
pub use check::{CheckedConfig, Checker, Report, check};
pub use diagnostic::{Code, Diagnostic, Location, Severity};
pub use field::Value;
pub use period::Period;
pub use resolve::{Origin, Resolved, Setting, Source};
pub use resource::{ControllerSettings, ControllerSpec, DaemonSettings, DaemonSpec, Spec};
pub use settings::PolicySettings;

/// What this project's other crates share. It may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use crate::admission::{PROBE_ANNOTATION, Verdict, codes_in, review, summary};
    #[cfg(feature = "manifest")]
    pub use crate::check::{UNNAMED_INPUT, config_in_file};
    pub use crate::duration::parse as parse_duration;
    #[cfg(feature = "manifest")]
    pub use crate::edit::{Change, Edit, changes};
    pub use crate::field::{Component, Field};
    pub use crate::flags::{Flags, GoFlag, asks_for_help, go_flag};
    pub use crate::limits::{MAX_INPUT_BYTES, MAX_LIST_BYTES};
    pub use crate::names::is_subdomain;
    pub use crate::quote::{escape, quote};
    pub use crate::resolve::resolve;
    pub use crate::resource::{
        API_VERSION, COMPONENTS, CRD_NAME, DEFAULT_NAME, FIELDS, GROUP, KIND, NAMESPACE, PLURAL,
        VERSION,
    };
    #[cfg(feature = "schema")]
    pub use crate::schema::{crd, resource_schema, settings_schema};
    pub use crate::singleton::{Cluster, too_many};
    pub use crate::stored::{Config, ListFault, config_in_list, stored_faults};
}

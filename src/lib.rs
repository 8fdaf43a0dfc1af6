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

// Each stage imports only those before it: report, syntax, document, model, rules, cluster, ops.
mod cluster;
mod document;
#[doc(hidden)]
pub mod internal;
mod model;
mod ops;
mod report;
mod rules;
mod syntax;

pub use cluster::stored::Origin;
pub use model::{
    ControllerSettings, ControllerSpec, DaemonSettings, DaemonSpec, Period, PolicySettings, Source,
    Spec, Value,
};
#[cfg(feature = "manifest")]
pub use ops::check::checker::{Checker, check};
#[cfg(feature = "manifest")]
pub use ops::check::report::{CheckedConfig, Report, Summary};
pub use ops::resolve::{Resolved, Setting};
pub use report::{Code, Diagnostic, Location, Severity};

//! Checking a repository.

pub use crate::ops::check::checker::Options;
pub use crate::ops::check::fix::fixed;
pub use crate::ops::check::pass::Role;
pub use crate::ops::check::target::Target;
pub use crate::ops::repository::drafts::Rewrite;
pub use crate::ops::repository::files::{EntryKind, Files, LoadRestrictor, Rendering, STDIN};
pub use crate::ops::repository::request::Request;
pub use crate::ops::repository::run::{Fixing, Outcome, Verdict};
pub use crate::ops::resolve_file::resolve_file;
#[cfg(feature = "schema")]
pub use crate::ops::schema::clusters_schema;
pub use crate::ops::settings_file::{CHART_VALUES, Limits};

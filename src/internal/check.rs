//! Checking a repository.

pub use crate::ops::check::Options;
pub use crate::ops::check::fix::{fixed, text_of};
pub use crate::ops::check::kustomize::Kustomization;
pub use crate::ops::check::pass::Role;
pub use crate::ops::check::relevance::mentions_us;
pub use crate::ops::settings_file::{CHART_VALUES, Limits};

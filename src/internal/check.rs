//! Checking a repository.

pub use crate::ops::check::Options;
pub use crate::ops::check::fix::{fixed, text_of};
pub use crate::ops::check::pass::Role;
pub use crate::ops::repository::drafts::Rewrite;
pub use crate::ops::repository::files::{Files, STDIN};
pub use crate::ops::repository::request::Request;
pub use crate::ops::repository::run::{Fixing, Outcome};
pub use crate::ops::settings_file::{CHART_VALUES, Limits};

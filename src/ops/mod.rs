//! One entry point for each job.

pub(crate) mod admission;
pub(crate) mod changes;
#[cfg(feature = "manifest")]
pub(crate) mod check;
#[cfg(feature = "manifest")]
pub(crate) mod edit;
#[cfg(feature = "files")]
pub(crate) mod file;
#[cfg(feature = "manifest")]
pub(crate) mod installed;
#[cfg(feature = "manifest")]
pub(crate) mod pinned;
#[cfg(feature = "manifest")]
mod releases;
#[cfg(feature = "manifest")]
pub(crate) mod repository;
pub(crate) mod resolve;
#[cfg(feature = "manifest")]
pub(crate) mod resolve_file;
#[cfg(feature = "schema")]
pub(crate) mod schema;
#[cfg(feature = "manifest")]
pub(crate) mod settings_file;
#[cfg(feature = "manifest")]
mod variables;
#[cfg(feature = "manifest")]
mod workloads;

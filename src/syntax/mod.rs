//! The syntax of single words: Kubernetes names and times, Go durations and flags, and typos.

pub(crate) mod duration;
pub(crate) mod go_flags;
pub(crate) mod identity;
pub(crate) mod names;
pub(crate) mod spelling;
#[cfg(feature = "files")]
pub(crate) mod timestamp;

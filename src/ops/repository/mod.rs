//! Checks and fixes files and folders, which the caller reads and writes.

pub(crate) mod clusters_file;
pub(crate) mod drafts;
pub(crate) mod files;
mod gather;
mod listing;
mod plan;
mod rendered;
pub(crate) mod request;
pub(crate) mod run;

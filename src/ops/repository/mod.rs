//! Checks and fixes files and folders, which the caller reads and writes.

pub(crate) mod drafts;
pub(crate) mod files;
mod gather;
mod rendered;
pub(crate) mod request;
pub(crate) mod run;

//! Patches, and the replacement of files.

pub mod config;
pub mod files;
pub mod volume;
pub mod workloads;

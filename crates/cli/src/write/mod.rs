//! Patches, and the replacement of files.

pub mod files;

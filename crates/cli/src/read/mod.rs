//! The API server, files and kustomize, read into plain data.

pub mod api;
pub mod cluster;
pub mod files;
pub mod guards;
pub mod input;
pub mod logs;
mod nodes;
pub mod pods;
mod probe;
pub mod program;
pub mod resource;
pub mod workloads;

/// What `parse` makes of the name and the contents of a file, or of standard input.
pub fn file<T>(
    path: &std::path::Path,
    parse: impl FnOnce(&str, &[u8]) -> Result<T, crate::snapshot::Faults>,
) -> Result<T, crate::snapshot::Faults> {
    input::read(path).and_then(|(name, contents)| parse(&name, &contents))
}

//! The API server, files and kustomize, read into plain data.

pub mod files;
pub mod input;

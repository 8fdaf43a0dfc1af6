//! The offline check: the policy's rules and the API server's, applied to files.

pub(crate) mod checker;
mod cluster;
pub(crate) mod fix;
pub(crate) mod kustomize;
mod nested;
pub(crate) mod pass;
mod patches;
pub(crate) mod relevance;
pub(crate) mod report;
pub(crate) mod target;
mod templates;

//! Folders of manifests, and what kustomize makes of them.

pub mod gather;
pub mod render;
pub mod walk;

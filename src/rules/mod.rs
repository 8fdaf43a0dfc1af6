//! The rules for one object, and the wording of the rule for several.

#[cfg(feature = "manifest")]
pub(crate) mod crd;
#[cfg(feature = "files")]
pub(crate) mod duplicates;
pub(crate) mod limits;
#[cfg(feature = "files")]
pub(crate) mod metadata;
#[cfg(feature = "files")]
pub(crate) mod objects;
#[cfg(feature = "manifest")]
mod openapi;
#[cfg(feature = "manifest")]
pub(crate) mod policy;
pub(crate) mod singleton;
pub(crate) mod spec;
pub(crate) mod suggest;
pub(crate) mod workload;

//! The rules for one object, and the wording of the rule for several.

#[cfg(feature = "manifest")]
pub(crate) mod duplicates;
#[cfg(feature = "manifest")]
pub(crate) mod metadata;
#[cfg(feature = "manifest")]
pub(crate) mod objects;
pub(crate) mod singleton;
pub(crate) mod spec;
pub(crate) mod suggest;

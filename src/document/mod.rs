//! A parsed value with its positions, and the readers that build one within fixed limits.

pub(crate) mod json;
mod keys;
pub(crate) mod limits;
#[cfg(feature = "files")]
pub(crate) mod manifest;
mod node;

pub(crate) use keys::{differs, unknown_entries};
pub(crate) use node::{Data, Entry, Node};

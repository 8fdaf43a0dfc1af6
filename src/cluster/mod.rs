//! What a cluster holds, as a LIST shows it.

#[cfg(feature = "manifest")]
pub(crate) mod audit;
mod listing;
#[cfg(feature = "manifest")]
pub(crate) mod precedence;
pub(crate) mod rivals;
pub(crate) mod stored;

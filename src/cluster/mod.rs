//! What a cluster holds, as a LIST shows it.

#[cfg(feature = "manifest")]
pub(crate) mod audit;
mod listing;
pub(crate) mod rivals;
pub(crate) mod stored;

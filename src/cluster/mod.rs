//! What a cluster holds, as a LIST shows it.

mod listing;
pub(crate) mod rivals;
pub(crate) mod stored;

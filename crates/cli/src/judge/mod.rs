//! From a snapshot to typed findings, or to the next step of a rollout.

mod exit;

pub use exit::Exit;

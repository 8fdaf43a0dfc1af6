//! From a snapshot to typed findings, or to the next step of a rollout. Nothing here does I/O,
//! reads a clock or words a message.

pub mod apply;
pub mod doctor;
mod exit;
pub mod expected;
pub mod health;
pub mod rollout;
pub mod survey;

#[cfg(test)]
pub mod fixtures;
#[cfg(test)]
mod tests;

pub use exit::Exit;

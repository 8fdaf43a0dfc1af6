//! Diagnostics, their codes and positions, and the safe quoting of outside text.

mod code;
mod diagnostic;
mod findings;
mod message;
mod quote;
mod span;

pub use code::Code;
#[cfg(feature = "files")]
pub(crate) use diagnostic::Remedy;
pub use diagnostic::{Diagnostic, Location, Severity};
pub(crate) use findings::{Findings, MAX_DIAGNOSTICS};
pub(crate) use message::warnings;
pub use message::{faults_in, summary};
pub(crate) use quote::join;
pub use quote::{escape, quote};
pub(crate) use span::Span;

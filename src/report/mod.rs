//! Diagnostics, their codes and positions, and the safe quoting of outside text.

mod code;
mod diagnostic;
mod findings;
mod message;
mod quote;
mod span;

pub use code::Code;
pub use diagnostic::{Diagnostic, Location, Severity};
pub(crate) use findings::{Findings, MAX_DIAGNOSTICS};
pub(crate) use message::warnings;
pub use message::{codes_in, summary};
pub(crate) use quote::join;
pub use quote::{escape, quote};
pub(crate) use span::Span;

//! Exit codes.

use bootc_config::{Code, Diagnostic};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Exit {
    Fine = 0,
    Fault = 1,
    CouldNotRun = 2,
}

impl Exit {
    /// The exit code that `diagnostics` call for.
    pub fn of(diagnostics: &[Diagnostic]) -> Self {
        let errors = diagnostics.iter().filter(|diagnostic| diagnostic.is_error());
        let exit = |error: &Diagnostic| match error.code {
            Code::Io
            | Code::Forbidden
            | Code::Unauthenticated
            | Code::TimedOut
            | Code::Unreachable
            | Code::MalformedReply
            | Code::NoEvidence
            | Code::Unavailable => Exit::CouldNotRun,
            // With no place in a file, it was the API server's reply that was too large.
            Code::TooLarge if error.location.is_none() => Exit::CouldNotRun,
            _ => Exit::Fault,
        };
        errors.map(exit).max().unwrap_or(Exit::Fine)
    }
}

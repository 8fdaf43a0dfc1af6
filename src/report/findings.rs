//! Collects diagnostics, within bounds.

use super::code::Code;
use super::diagnostic::{Diagnostic, Location};

/// Errors reported for one run, and likewise warnings.
pub(crate) const MAX_DIAGNOSTICS: usize = 1000;

/// Errors have a bound, and so do warnings, so that neither can crowd out the other. The few
/// warnings that an admission must deliver are exempt.
#[derive(Debug, Default)]
pub(crate) struct Findings {
    list: Vec<Diagnostic>,
    errors: usize,
    warnings: usize,
    /// Text that stands for more than one value, so that a fix there would change another too.
    #[cfg(feature = "files")]
    pub(crate) shared: Vec<super::span::Span>,
}

impl Findings {
    pub(crate) fn push(&mut self, diagnostic: Diagnostic) {
        let count = match diagnostic.code {
            _ if diagnostic.is_error() => &mut self.errors,
            Code::RestartRequired | Code::SingletonUnchecked | Code::InsecureRegistry
                if diagnostic.location.is_none() =>
            {
                return self.list.push(diagnostic);
            }
            _ => &mut self.warnings,
        };
        *count += 1;
        if *count <= MAX_DIAGNOSTICS {
            self.list.push(diagnostic);
        } else if *count == MAX_DIAGNOSTICS + 1 {
            let more = Diagnostic::error(Code::TooLarge, "there is more than can be reported")
                .help("fix the others, then try again");
            let location =
                diagnostic.location.map(|at| Box::new(Location { replacement: None, ..*at }));
            self.list.push(Diagnostic {
                location,
                ..more.severity(diagnostic.severity).at(diagnostic.span)
            });
        }
    }

    /// The value, or nothing once its fault is recorded.
    pub(crate) fn ok<T>(&mut self, result: Result<T, Diagnostic>) -> Option<T> {
        result.map_err(|fault| self.push(fault)).ok()
    }

    pub(crate) fn errors(&self) -> usize {
        self.errors
    }

    /// Whether looking for more errors is pointless.
    pub(crate) fn is_full(&self) -> bool {
        self.errors > MAX_DIAGNOSTICS
    }

    pub(crate) fn into_vec(self) -> Vec<Diagnostic> {
        self.list
    }

    /// `value` if no error was found, or else all that was.
    pub(crate) fn into_result<T>(self, value: T) -> Result<T, Vec<Diagnostic>> {
        if self.errors == 0 { Ok(value) } else { Err(self.list) }
    }
}

//! The offline check: the policy's rules and the API server's, applied to files.

use serde::Serialize;

use super::file::{Seen, each_config, examine};
use crate::model::{PolicySettings, Spec};
use crate::report::Diagnostic;
use crate::rules::metadata;
use crate::rules::spec::required_name;

/// The file name of text that has none, such as standard input.
pub const UNNAMED_INPUT: &str = "<input>";

/// The result of a check. It serialises to what `bootc-config check --output json` prints.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// Whether no error was found.
    pub valid: bool,
    /// The configurations that have no fault of their own.
    pub configs: Vec<CheckedConfig>,
    /// Every error and warning, in the order of the input.
    pub diagnostics: Vec<Diagnostic>,
}

/// A configuration found in a file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct CheckedConfig {
    /// `metadata.name`.
    pub name: String,
    /// The file that holds it.
    pub file: String,
    /// Its settings, after defaults.
    pub spec: Spec,
}

impl Report {
    /// The report of a check that could not start.
    #[doc(hidden)]
    pub fn failure(diagnostics: Vec<Diagnostic>) -> Self {
        Self { valid: false, configs: Vec::new(), diagnostics }
    }
}

/// Checks one text of YAML or JSON.
pub fn check(text: &str, settings: &PolicySettings) -> Report {
    let mut checker = Checker::new(settings.clone());
    checker.add(UNNAMED_INPUT, text.as_bytes());
    checker.finish()
}

/// Checks several files as the contents of one cluster.
#[derive(Debug)]
pub struct Checker {
    settings: PolicySettings,
    seen: Seen,
    report: Report,
}

impl Checker {
    /// A checker that applies the rules of a policy deployed with `settings`.
    pub fn new(settings: PolicySettings) -> Self {
        Self { settings, seen: Seen::default(), report: Report::failure(Vec::new()) }
    }

    /// Checks the contents of the file called `file`.
    pub fn add(&mut self, file: &str, contents: &[u8]) {
        let found = each_config(file, contents, &mut self.seen, &mut |object, findings| {
            let errors = findings.errors();
            let judged = examine(object, &self.settings, findings);
            metadata::require_name(object, findings);
            findings.ok(required_name(object, object.name(), &self.settings));
            if let Some(status) = object.entry("status") {
                let fault = status.unknown("").severity(self.settings.unknown_fields.severity());
                findings.push(fault.help("remove it: this resource has no status"));
            }
            if let Some(name) = object.name().filter(|_| findings.errors() == errors) {
                self.report.configs.push(CheckedConfig {
                    name: name.into(),
                    file: file.into(),
                    spec: Spec::new(&judged.stated),
                });
            }
        });
        self.report.diagnostics.extend(found);
    }

    /// The result for all that was added.
    pub fn finish(self) -> Report {
        Report { valid: !self.report.diagnostics.iter().any(Diagnostic::is_error), ..self.report }
    }
}

//! The offline check: the policy's rules and the API server's, applied to files.

use std::collections::HashSet;

use serde::Serialize;

use crate::diagnostic::{Code, Diagnostic, Findings};
use crate::document::Node;
use crate::quote::{escape, join, quote};
use crate::resource::Spec;
use crate::settings::PolicySettings;
use crate::stored::Config;
use crate::validate::{Judged, judge, required_name};
use crate::{manifest, metadata, singleton};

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
    only: Only,
    report: Report,
}

impl Checker {
    /// A checker that applies the rules of a policy deployed with `settings`.
    pub fn new(settings: PolicySettings) -> Self {
        Self { settings, only: Only::default(), report: Report::failure(Vec::new()) }
    }

    /// Checks the contents of the file called `file`.
    pub fn add(&mut self, file: &str, contents: &[u8]) {
        let found = each_config(file, contents, &mut self.only, &mut |object, findings| {
            let errors = findings.errors();
            let judged = examine(object, &self.settings, findings);
            metadata::require_name(object, findings);
            findings.ok(required_name(object, object.name(), &self.settings));
            if let Some(status) = object.entry("status") {
                let fault = crate::suggest::unknown(status, "")
                    .severity(self.settings.unknown_fields.severity());
                findings.push(fault.help("remove it: this resource has no status"));
            }
            if let Some(name) = object.name().filter(|_| findings.errors() == errors) {
                self.report.configs.push(CheckedConfig {
                    name: name.into(),
                    file: file.into(),
                    spec: judged.spec,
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

/// The configuration in a file that stands in for a cluster, if it holds one.
pub fn config_in_file(file: &str, contents: &[u8]) -> Result<Option<Config>, Vec<Diagnostic>> {
    let (mut config, mut seen) = (None, Only::default());
    let warnings = each_config(file, contents, &mut seen, &mut |object, findings| {
        metadata::require_name(object, findings);
        config = Some(Config::new(object, examine(object, &PolicySettings::lenient(), findings)));
    });
    let warnings = no_errors(warnings)?;
    if !seen.any_document {
        let fault =
            Diagnostic::error(Code::NoInput, format!("{} holds no document", escape(file, 1024)));
        return Err(vec![
            fault.help("check the command that wrote it; to take the defaults, give an empty List"),
        ]);
    }
    Ok(config.map(|config| Config { warnings, ..config }))
}

impl PolicySettings {
    /// Reads a YAML or JSON file that holds bare settings, or a `ClusterAdmissionPolicy`.
    pub fn from_file(file: &str, contents: &[u8]) -> Result<Self, Vec<Diagnostic>> {
        let mut settings = None;
        let mut other_kind = false;
        let found = manifest::read(file, contents, |_| false, &mut |document, findings| {
            let node = match document.text_at("kind") {
                Some("ClusterAdmissionPolicy") => {
                    document.get("spec").and_then(|spec| spec.get("settings"))
                }
                Some(_) => return other_kind = true,
                None if document.is_null() => return,
                None => Some(document),
            };
            if settings.replace(Self::read(node, findings)).is_some() {
                let fault = Diagnostic::error(
                    Code::InvalidValue,
                    "the file holds more than one set of settings",
                );
                findings.push(
                    fault.help("keep only those of the bootc-config policy").at(document.span),
                );
            }
        });
        no_errors(found)?;
        if settings.is_none() && other_kind {
            let message =
                format!("{} holds no ClusterAdmissionPolicy and no settings", escape(file, 1024));
            return Err(vec![
                Diagnostic::error(Code::Required, message)
                    .help("give the policy's manifest, or its bare settings"),
            ]);
        }
        Ok(settings.unwrap_or_default())
    }
}

pub(crate) fn no_errors(found: Vec<Diagnostic>) -> Result<Vec<Diagnostic>, Vec<Diagnostic>> {
    if found.iter().any(Diagnostic::is_error) { Err(found) } else { Ok(found) }
}

/// Describes the first configuration seen, beside which any other is a fault.
#[derive(Debug, Default)]
pub(crate) struct Only {
    first: Option<String>,
    any_document: bool,
}

pub(crate) fn each_config(
    file: &str,
    contents: &[u8],
    only: &mut Only,
    visit: &mut dyn FnMut(&Node<'_>, &mut Findings),
) -> Vec<Diagnostic> {
    manifest::read(file, contents, manifest::is_irrelevant, &mut |document, findings| {
        only.any_document |= !document.is_null();
        manifest::configurations(document, findings, &mut |object, findings| {
            if findings.is_full() {
                return;
            }
            visit(object, findings);
            let name = object.name().map_or_else(|| "one with no name".into(), quote);
            match &only.first {
                None => only.first = Some(format!("{name} in {}", escape(file, 1024))),
                Some(first) => {
                    let place = object.get("metadata").and_then(|metadata| metadata.get("name"));
                    let fault = singleton::second(&format!("{name} is a second, after {first}"));
                    findings
                        .push(fault.help("merge them into one").at(place.unwrap_or(object).span));
                }
            }
        });
    })
}

/// The rules that hold for a configuration in any file.
pub(crate) fn examine(
    object: &Node<'_>,
    settings: &PolicySettings,
    findings: &mut Findings,
) -> Judged {
    duplicates(object, "", findings);
    metadata::check(object, findings);
    judge(object, None, settings, findings)
}

fn duplicates(node: &Node<'_>, path: &str, findings: &mut Findings) {
    let nested = |node: &Node<'_>| node.is_map() || node.list().is_some();
    let mut seen = HashSet::new();
    for entry in node.entries() {
        if !seen.insert(&entry.key) {
            findings.push(entry.duplicate(path));
        }
        if nested(&entry.value) && !findings.is_full() {
            duplicates(&entry.value, &escape(&join(path, &entry.key), 256), findings);
        }
    }
    for (index, item) in
        node.list().unwrap_or_default().iter().enumerate().filter(|(_, item)| nested(item))
    {
        duplicates(item, &format!("{path}[{index}]"), findings);
    }
}

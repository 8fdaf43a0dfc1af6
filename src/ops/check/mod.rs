//! The offline check: the policy's rules and the API server's, applied to files.

mod cluster;
pub(crate) mod fix;
pub(crate) mod kustomize;
pub(crate) mod pass;
pub(crate) mod relevance;
pub(crate) mod report;

use std::collections::HashMap;

use crate::document::manifest::Source;
use crate::model::PolicySettings;
use crate::ops::file::UNNAMED_INPUT;
use crate::ops::settings_file::Limits;
use crate::report::{Code, Diagnostic, Span};
use crate::rules::crd::Crd;
use crate::syntax::identity::KIND;
use cluster::Enforced;
use pass::{Pass, Role};
use report::Report;

/// Checks one text of YAML or JSON.
pub fn check(text: &str, settings: &PolicySettings) -> Report {
    let mut checker = Checker::new(settings.clone());
    checker.add(UNNAMED_INPUT, text.as_bytes());
    checker.finish()
}

/// What a check is told, beyond its inputs.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// In place of those of a policy among the inputs.
    pub limits: Option<Limits>,
    /// In place of one among the inputs.
    pub crd: Option<Crd>,
    /// Whether the lack of a configuration is an error.
    pub require_config: bool,
}

#[derive(Debug)]
struct File {
    name: String,
    contents: Vec<u8>,
    role: Role,
}

/// Checks several files as the contents of one cluster. Our CRD, if it is among them, is the schema
/// for fields that this release does not know.
#[derive(Debug)]
pub struct Checker {
    require_config: bool,
    pass: Pass,
    /// To be read again, should the policy or the CRD turn up among the files.
    kept: Vec<File>,
    sources: Vec<File>,
}

/// The validator is never changed once it is built, so a panic cannot leave it half done.
impl std::panic::UnwindSafe for Checker {}
impl std::panic::RefUnwindSafe for Checker {}

impl Checker {
    /// A checker that applies the rules of a policy deployed with `settings`. If those are the
    /// defaults, and our policy is among the files, its settings are used.
    pub fn new(settings: PolicySettings) -> Self {
        let limits = Some(settings).filter(|settings| *settings != PolicySettings::default());
        Self::with(Options { limits: limits.map(Into::into), ..Options::default() })
    }

    /// Checks the contents of the file called `file`.
    pub fn add(&mut self, file: &str, contents: &[u8]) {
        self.add_as(Role::Named, file, contents.into());
    }

    /// The result for all that was added.
    pub fn finish(self) -> Report {
        let Self { require_config, mut pass, kept, sources } = self;
        let mut enforced = pass.enforced.clone();
        if enforced.limits.is_empty() {
            enforced.limits = std::mem::take(&mut pass.learnt.limits);
        }
        if enforced.crds.is_empty() {
            enforced.crds = std::mem::take(&mut pass.learnt.crds);
        }
        if enforced != pass.enforced && !kept.is_empty() {
            let mut again = Pass { enforced, ..Pass::default() };
            kept.iter().for_each(|file| _ = again.add(&file.name, &file.contents, file.role));
            pass = Pass { summary: pass.summary, has_document: pass.has_document, ..again };
        }
        if !pass.has_document {
            let warning = Diagnostic::warning(
                Code::NoInput,
                "the input holds no document, so nothing was checked",
            );
            let location = pass
                .first_named
                .as_ref()
                .and_then(|file| Source { file, text: "".into() }.locate(Span::default()));
            pass.findings.push(Diagnostic {
                location,
                ..warning.help("check the path, or the command that wrote the input")
            });
        }
        if require_config && pass.first.0.is_none() {
            let fault = Diagnostic::error(Code::Required, format!("the input holds no {KIND}"));
            pass.findings.push(fault.help("add one, or leave out --require-config"));
        }
        pass.summary.skipped_cel = pass.enforced.crds.iter().any(Crd::has_cel);
        let valid = pass.findings.errors() == 0;
        let mut diagnostics = std::mem::take(&mut pass.findings).into_vec();
        trace(&mut diagnostics, &sources, &pass);
        Report { valid, configs: pass.configs, diagnostics, summary: pass.summary }
    }
}

#[doc(hidden)]
impl Checker {
    pub fn with(Options { limits, crd, require_config }: Options) -> Self {
        let enforced = Enforced { limits: Vec::from_iter(limits), crds: Vec::from_iter(crd) };
        Self {
            require_config,
            pass: Pass { enforced, ..Pass::default() },
            kept: Vec::new(),
            sources: Vec::new(),
        }
    }

    pub fn add_as(&mut self, role: Role, file: &str, contents: Vec<u8>) {
        if self.pass.add(file, &contents, role) {
            self.kept.push(File { name: file.into(), contents, role });
        }
    }

    /// Counts a file that cannot be ours.
    pub fn skip(&mut self, is_blank: bool) {
        self.pass.summary.skipped_files += 1;
        self.pass.has_document |= !is_blank;
    }

    /// Adds a file that the input was rendered from. A later one overrides an earlier.
    pub fn add_source(&mut self, role: Role, file: &str, contents: Vec<u8>) {
        self.sources.push(File { name: file.into(), contents, role });
    }
}

/// Moves each fault of rendered text to the last source that has the very same fault.
fn trace(diagnostics: &mut [Diagnostic], sources: &[File], pass: &Pass) {
    let identity = |fault: &Diagnostic| (fault.code, fault.path.clone(), fault.message.clone());
    let mut written = HashMap::new();
    for file in sources.iter().filter(|_| !diagnostics.is_empty()) {
        let found = Source::new(&file.name, &file.contents)
            .map(|source| pass.patches(&source, file.role, true).1);
        written
            .extend(found.unwrap_or_default().into_iter().map(|fault| (identity(&fault), fault)));
    }
    for diagnostic in diagnostics {
        if let Some(fault) = written.get(&identity(diagnostic)) {
            *diagnostic = fault.clone();
        }
    }
}

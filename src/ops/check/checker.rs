//! The verdict on all the files of one cluster.

use std::collections::HashMap;

use super::cluster::Enforced;
use super::pass::{Input, Pass, Role};
use super::report::Report;
use super::target::Target;
use crate::document::manifest::Source;
use crate::model::PolicySettings;
use crate::ops::file::UNNAMED_INPUT;
use crate::ops::settings_file::Limits;
use crate::report::{Code, Diagnostic, Location};
use crate::rules::crd::Crd;
use crate::syntax::identity::KIND;

/// Checks one text of YAML or JSON. See the [crate's example](crate).
pub fn check(text: &str, settings: &PolicySettings) -> Report {
    let mut checker = Checker::new(settings.clone());
    checker.add(UNNAMED_INPUT, text.as_bytes());
    checker.finish()
}

/// What a check is told, beyond its inputs.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// In place of those among the inputs. Each must be kept.
    pub limits: Vec<Limits>,
    /// In place of one among the inputs.
    pub crd: Option<Crd>,
    /// Whether the lack of a configuration is an error.
    pub require_config: bool,
}

/// How much of a cluster the inputs are. Only the whole can show that a default applies.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Coverage {
    #[default]
    Whole,
    /// They refer to more, such as a remote base.
    Incomplete,
    /// They are known to be a part, as the files of one commit are.
    Excerpt,
}

/// Checks several files as the contents of one cluster. Our CRD, if it is among them, is the schema
/// for fields that this release does not know.
///
/// ```
/// use bootc_config::{Checker, Code, PolicySettings};
///
/// let manifest = b"
/// apiVersion: node.bootc.dev/v1alpha1
/// kind: BootcOperatorConfig
/// metadata: {name: cluster}
/// spec: {}
/// ";
/// let mut checker = Checker::new(PolicySettings::default());
/// checker.add("a.yaml", manifest);
/// checker.add("b.yaml", manifest);
/// let report = checker.finish();
/// assert_eq!(report.configs[0].spec.daemon.status_poll_period_seconds.seconds(), 300);
/// assert_eq!(report.diagnostics[0].code, Code::MultipleConfigs);
/// ```
#[derive(Debug)]
pub struct Checker {
    require_config: bool,
    coverage: Coverage,
    /// About the limits that were given.
    warnings: Vec<Diagnostic>,
    /// The first file that was named, which is the one to blame if there is no document.
    first_named: Option<Box<Location>>,
    pass: Pass,
    /// To be read again, should the policy or the CRD turn up among the files.
    kept: Vec<Input>,
    origins: Vec<Input>,
}

/// A CRD is never changed once it is built, so a panic cannot leave it half done.
impl std::panic::UnwindSafe for Checker {}
impl std::panic::RefUnwindSafe for Checker {}

impl Checker {
    /// A checker that applies the rules of a policy deployed with `settings`. If those are the
    /// defaults, and our policy is among the files, its settings are used.
    pub fn new(settings: PolicySettings) -> Self {
        let limits = Some(settings).filter(|settings| *settings != PolicySettings::default());
        Self::with(Options { limits: Vec::from_iter(limits.map(Into::into)), ..Options::default() })
    }

    /// Checks the contents of the file called `file`.
    pub fn add(&mut self, file: &str, contents: &[u8]) {
        self.add_as(Role::Named, file, contents.into());
    }

    /// The result for all that was added.
    pub fn finish(self) -> Report {
        let mut pass = settled(self.pass, &self.kept);
        self.warnings.into_iter().for_each(|warning| pass.findings.push(warning));
        if !pass.has_document {
            let warning = Diagnostic::warning(
                Code::NoInput,
                "the input holds no document, so nothing was checked",
            );
            let help = "check the path, or the command that wrote the input";
            pass.findings.push(Diagnostic { location: self.first_named, ..warning.help(help) });
        }
        if pass.first.0.is_none() && self.require_config {
            let fault = Diagnostic::error(Code::Required, format!("the input holds no {KIND}"));
            pass.findings
                .push(fault.help("add one, or leave out --require-config or requireConfig"));
        }
        if pass.first.0.is_none() && pass.has_document && self.coverage != Coverage::Excerpt {
            let is_whole = self.coverage == Coverage::Whole && !pass.is_partial;
            for breach in pass.enforced.judge_defaults(&pass.commands) {
                pass.findings.push(if is_whole { breach } else { unproven(breach) });
            }
        }
        pass.summary.skipped_cel = pass.enforced.crds.iter().any(Crd::has_cel);
        let valid = pass.findings.errors() == 0;
        let mut diagnostics = std::mem::take(&mut pass.findings).into_vec();
        trace(&mut diagnostics, &self.origins, &pass);
        Report { valid, configs: pass.configs, diagnostics, summary: pass.summary }
    }
}

#[doc(hidden)]
impl Checker {
    pub fn with(Options { mut limits, crd, require_config }: Options) -> Self {
        let warnings = limits.iter_mut().flat_map(|it| std::mem::take(&mut it.warnings)).collect();
        let has_given_limits = !limits.is_empty();
        let enforced = Enforced { limits, crds: Vec::from_iter(crd) };
        Self {
            require_config,
            coverage: Coverage::Whole,
            warnings,
            first_named: None,
            pass: Pass { enforced, has_given_limits, ..Pass::default() },
            kept: Vec::new(),
            origins: Vec::new(),
        }
    }

    pub fn add_as(&mut self, role: Role, file: &str, contents: Vec<u8>) {
        self.add_input(Input { name: file.into(), path: None, contents, role });
    }

    pub(crate) fn add_input(&mut self, input: Input) {
        if input.role == Role::Named && self.first_named.is_none() {
            self.first_named = input.start();
        }
        if self.pass.add(&input) {
            self.kept.push(input);
        }
    }

    /// Counts the files that were not read, and notes how much of the cluster the others are.
    pub(crate) fn skip(&mut self, files: usize, has_document: bool, coverage: Coverage) {
        self.pass.summary.skipped_files += files;
        self.pass.has_document |= has_document;
        self.coverage = coverage;
    }

    /// Adds a file that the input was rendered from. A later one overrides an earlier.
    pub(crate) fn add_origin(&mut self, input: Input) {
        self.origins.push(input);
    }
}

/// The breach of a default, where a configuration may lie in what was not read.
fn unproven(breach: Diagnostic) -> Diagnostic {
    let message = format!("unless a part that was not read sets this field, {}", breach.message);
    let warning = Diagnostic::warning(Code::NotRendered, message).path(breach.path);
    warning.help("check the whole cluster once it is rendered, as with -k")
}

/// Where `input` holds a configuration, patches one or may hide one, if it does.
pub(crate) fn config_place(input: &Input) -> Option<Box<Location>> {
    let mut pass = Pass::default();
    pass.add(input);
    pass.first.0.map(|(_, at)| at).or(input.start().filter(|_| pass.is_partial))
}

/// The pass under the policy and the CRD that turned up among the files, where none was given.
fn settled(mut pass: Pass, kept: &[Input]) -> Pass {
    let mut enforced = pass.enforced.clone();
    if enforced.limits.is_empty() {
        enforced.limits = std::mem::take(&mut pass.learnt.limits);
    }
    if enforced.crds.is_empty() {
        enforced.crds = std::mem::take(&mut pass.learnt.crds);
    }
    if enforced == pass.enforced {
        return pass;
    }
    let mut again = Pass { enforced, has_given_limits: pass.has_given_limits, ..Pass::default() };
    kept.iter().for_each(|input| _ = again.add(input));
    Pass { summary: pass.summary, has_document: pass.has_document, ..again }
}

/// Moves each fault of rendered text to the last origin that has the very same fault.
fn trace(diagnostics: &mut Vec<Diagnostic>, origins: &[Input], pass: &Pass) {
    let identity = |fault: &Diagnostic| (fault.code, fault.path.clone(), fault.message.clone());
    let (mut written, mut lost) = (HashMap::new(), Vec::new());
    for input in origins {
        let Ok(source) = Source::new(&input.name, &input.contents) else { continue };
        let target = if let Role::Patch(target) = input.role { target } else { Target::default() };
        let (_, mut found) = pass.patches(&source, Some(target), true);
        input.claim(&mut found);
        // kustomize writes a missing value as null, so the rendered text does not show these.
        lost.extend(found.iter().filter(|it| it.code == Code::EmptyValue).cloned());
        written.extend(found.into_iter().map(|fault| (identity(&fault), fault)));
    }
    for diagnostic in diagnostics.iter_mut().filter(|it| it.location.is_some()) {
        if let Some(fault) = written.get(&identity(diagnostic)) {
            *diagnostic = fault.clone();
        }
    }
    diagnostics.extend(lost);
}

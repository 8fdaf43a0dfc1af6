//! What a cluster enforces, and its verdict on the objects in a file.

use std::sync::LazyLock;

use crate::document::Node;
use crate::document::manifest::Source;
use crate::model::{COMPONENTS, CommandLine, FIELDS, PolicySettings, Spec, UnknownFields};
use crate::ops::file::{empty_values, examine};
use crate::ops::settings_file::Limits;
use crate::ops::variables::{self, Substituted};
use crate::report::{Code, Diagnostic, Findings, Severity, escape, join};
use crate::rules::crd::Crd;
use crate::rules::limits::of_defaults;
use crate::rules::spec::{Judged, Rules, Undeclared, required_name};
use crate::rules::workload::Workload;
use crate::rules::{duplicates, metadata, suggest};
use crate::syntax::spelling::certainly;

/// Different policies, or CRDs, that one cluster's inputs may hold.
const MAX_VERSIONS: usize = 16;

/// Where the inputs hold several, a configuration must satisfy each.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Enforced {
    pub(super) limits: Vec<Limits>,
    pub(super) crds: Vec<Crd>,
}

impl Enforced {
    /// Takes note of `object` if it is our CRD or deploys our policy, and says whether it did.
    pub(super) fn learn(
        &mut self,
        object: &Node<'_>,
        source: &Source<'_>,
        findings: &mut Findings,
    ) -> bool {
        fn add<T: PartialEq>(all: &mut Vec<T>, new: impl IntoIterator<Item = T>) -> bool {
            new.into_iter().all(|new| {
                all.extend((!all.contains(&new)).then_some(new));
                all.len() <= MAX_VERSIONS || all.pop().is_none()
            })
        }
        let fits = if Crd::is_ours(object) {
            add(&mut self.crds, Crd::read(object, findings))
        } else if Limits::are_in(object) {
            add(&mut self.limits, Limits::deployed_by(object, source, findings))
        } else {
            return false;
        };
        if !fits {
            let fault = Diagnostic::error(
                Code::TooLarge,
                format!("the inputs hold more than {MAX_VERSIONS} versions of this object"),
            );
            findings.push(fault.help("check each cluster by itself").at(object.span));
        }
        true
    }

    fn each_limits(&self) -> &[Limits] {
        static NONE: LazyLock<[Limits; 1]> = LazyLock::new(|| [PolicySettings::default().into()]);
        if self.limits.is_empty() { &*NONE } else { &self.limits }
    }

    /// Judges the flags of a workload of `kind`.
    pub(super) fn judge_flags(&self, object: &Node<'_>, kind: &str, findings: &mut Findings) {
        variables::judge(object, findings, &|object, findings| {
            let Some(workload) = Workload::read(object, kind) else { return };
            let faults =
                self.each_limits().iter().flat_map(|limits| workload.faults(&limits.settings));
            faults.for_each(|fault| findings.push(fault));
        });
    }

    /// The breaches of a cluster that has no configuration, and runs `commands`.
    pub(super) fn judge_defaults(&self, commands: &[CommandLine]) -> Vec<Diagnostic> {
        let commands: Vec<_> = commands.iter().collect();
        let mut faults = Vec::new();
        for fault in self.limits.iter().flat_map(|limits| of_defaults(&commands, &limits.settings))
        {
            faults.extend((!faults.contains(&fault)).then_some(fault));
        }
        faults
    }

    /// Judges a configuration, and returns its settings unless a variable hides one.
    pub(super) fn judge(
        &self,
        object: &Node<'_>,
        is_patch: bool,
        findings: &mut Findings,
    ) -> Option<Spec> {
        let rules =
            |object: &Node<'_>, findings: &mut Findings| self.rules(object, is_patch, findings);
        let Substituted { value, unknown } = variables::judge(object, findings, &rules);
        (!unknown.iter().any(|path| path.starts_with("spec"))).then(|| Spec::new(&value.stated))
    }

    fn rules(&self, object: &Node<'_>, is_patch: bool, findings: &mut Findings) -> Judged {
        let mut judged = Judged::default();
        for limits in self.each_limits() {
            let rules = Rules {
                is_patch,
                undeclared: &|key, _| self.undeclared(key, limits),
                ..Rules::new(&limits.settings)
            };
            if is_patch {
                duplicates::check(object, "", findings);
                empty_values(object, findings);
                judged = rules.judge(object, findings);
            } else {
                judged = examine(object, rules, findings);
                findings.ok(required_name(object, object.name(), &limits.settings));
            }
            // An object with a uid came from a server, and so did its status.
            let is_expected = object.at(&["metadata", "uid"]).is_some() || self.knows(&["status"]);
            if let Some(status) = object.entry("status").filter(|_| !is_expected) {
                let fault = status.unknown("").severity(limits.settings.unknown_fields.severity());
                findings.push(fault.help("remove it: this resource has no status"));
            }
        }
        if !is_patch {
            metadata::require_name(object, findings);
        }
        self.crds.iter().for_each(|crd| crd.check(object, is_patch, findings));
        judged
    }

    /// The faults of the name alone, which a patch does not state.
    pub(super) fn judge_name(&self, object: &Node<'_>, findings: &mut Findings) {
        metadata::check(object, findings);
        for limits in &self.limits {
            findings.ok(required_name(object, object.name(), &limits.settings));
        }
    }

    fn knows(&self, keys: &[&str]) -> bool {
        !self.crds.is_empty() && self.crds.iter().all(|crd| crd.knows(keys.iter().copied()))
    }

    fn undeclared(&self, key: &Undeclared<'_, '_>, limits: &Limits) -> Option<Diagnostic> {
        let (name, denies) =
            (&*key.entry.key, limits.settings.unknown_fields == UnknownFields::Deny);
        if self.knows(&key.keys().collect::<Vec<_>>()) {
            let mut fault =
                key.entry.unknown(key.parent).help("set the policy's unknownFields to warn");
            fault.message = "the CRD has this field, but the policy would deny it".into();
            return (denies && !self.limits.is_empty()).then_some(fault);
        }
        let Some(crd) = self.crds.iter().find(|crd| !crd.knows(key.keys())) else {
            let ours: Vec<_> =
                FIELDS.iter().map(|field| field.key).chain(key.known.iter().copied()).collect();
            let is_typo = ours.iter().any(|known| certainly(name, &[known]).is_some());
            let fault = match self.limits.is_empty() {
                true => key.fault_or(&limits.settings, "add that CRD to the input"),
                false => key.fault(&limits.settings),
            };
            return Some(if is_typo && limits.are_deployed {
                fault.severity(Severity::Error)
            } else {
                fault
            });
        };
        // The API server would drop it, whatever the policy's settings are.
        let mut known = [key.known, &crd.keys(key.parent)].concat();
        known.sort_unstable();
        known.dedup();
        let fault = suggest::misplaced(key.entry, key.map, key.parent, &known);
        let mut homes = COMPONENTS.iter().map(|component| component.path).chain(["spec"]);
        Some(match homes.find_map(|home| Some((home, certainly(name, &crd.keys(home))?))) {
            Some((home, meant)) if home == key.parent => {
                fault.help(format!("write {}", escape(meant, 64)))
            }
            Some((home, meant)) => fault.help(format!("move it to {}", join(home, meant))),
            None => {
                Diagnostic { help: fault.help.as_deref().map(|help| escape(help, 400)), ..fault }
            }
        })
    }
}

//! Reads the files that say what a cluster enforces: the policy's settings, and the CRD.

use super::file::no_errors;
use crate::document::manifest::Source;
use crate::document::{Node, unknown_entries};
use crate::model::{PolicySettings, UnknownFields};
use crate::report::{Code, Diagnostic, Findings, escape};
use crate::rules::crd::Crd;
use crate::rules::objects;
use crate::rules::policy::{self, POLICY_NAME};
use crate::syntax::identity::CRD_NAME;
use crate::syntax::spelling::among;

/// The top-level values of our chart. None of them is also a setting.
pub const CHART_VALUES: &[&str] = &[
    "admissionPolicy",
    "auditScanner",
    "commonAnnotations",
    "commonLabels",
    "crd",
    "doctor",
    "enabled",
    "failurePolicy",
    "global",
    "kubewarden",
    "mode",
    "module",
    "policyServer",
    "rollout",
    "settings",
    "timeoutSeconds",
    "workloads",
];

/// Policy settings, as a check uses them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Limits {
    /// What the policy enforces.
    pub settings: PolicySettings,
    /// They come from a manifest or from the chart, whose `unknownFields: warn` is about a cluster.
    /// No typo gets that far, so it does not excuse one in a file.
    pub(crate) are_deployed: bool,
}

impl From<PolicySettings> for Limits {
    fn from(settings: PolicySettings) -> Self {
        Self { settings, are_deployed: false }
    }
}

impl PolicySettings {
    /// Reads a YAML or JSON file that holds bare settings, our policy's manifest, or our chart's values.
    pub fn from_file(file: &str, contents: &[u8]) -> Result<Self, Vec<Diagnostic>> {
        Limits::from_file(file, contents).map(|limits| limits.settings)
    }
}

impl Limits {
    pub(crate) fn of_policy(policy: &Node<'_>, findings: &mut Findings) -> Self {
        Self { settings: policy::settings(policy, findings), are_deployed: true }
    }

    /// See [`PolicySettings::from_file`].
    pub fn from_file(file: &str, contents: &[u8]) -> Result<Self, Vec<Diagnostic>> {
        let (mut limits, mut has_objects) = (None::<Self>, false);
        let mut take = |new: Self, node: &Node<'_>, findings: &mut Findings| {
            if limits.as_ref().is_some_and(|old| *old != new) {
                let fault = Diagnostic::error(
                    Code::InvalidValue,
                    "the file holds more than one set of settings",
                );
                findings
                    .push(fault.help("keep only those of the bootc-config policy").at(node.span));
            }
            limits = Some(new);
        };
        let source = Source::new(file, contents).map_err(|fault| vec![fault])?;
        no_errors(source.read(&|_| false, &mut |document, findings| {
            if document.get("kind").is_some() {
                has_objects = true;
                let objects = [document].into_iter().chain(document.list_at("items"));
                objects
                    .filter(|it| policy::is_ours(it))
                    .for_each(|it| take(Self::of_policy(it, findings), it, findings));
            } else if !document.is_null() {
                take(Self::of_values(document, findings), document, findings);
            }
        }))?;
        if limits.is_none() && has_objects {
            let message = format!(
                "{} holds no settings, and no ClusterAdmissionPolicy of ours",
                escape(file, 1024)
            );
            let help = format!(
                "give bare settings, the chart's values, or a policy whose name or module is {POLICY_NAME}"
            );
            return Err(vec![Diagnostic::error(Code::Required, message).help(help)]);
        }
        Ok(limits.unwrap_or_else(|| PolicySettings::default().into()))
    }

    /// Bare settings, our chart's values, or those of a chart that depends on ours.
    fn of_values(document: &Node<'_>, findings: &mut Findings) -> Self {
        let is_chart = document.entries().iter().any(|entry| CHART_VALUES.contains(&&*entry.key));
        let Some(values) = document.get(POLICY_NAME).or(is_chart.then_some(document)) else {
            return PolicySettings::read(Some(document), findings).into();
        };
        if !values.is_map() {
            findings.push(
                values
                    .wrong_type("an object")
                    .path(POLICY_NAME)
                    .help("write the chart's values below it"),
            );
        }
        for entry in unknown_entries(values, "", CHART_VALUES, None, findings) {
            findings.push(entry.unknown("").help(among(&entry.key, CHART_VALUES)));
        }
        let mut settings = PolicySettings::read(values.get("settings"), findings);
        // The chart's default, which a null removes.
        if values
            .entry("settings")
            .is_none_or(|it| it.value.is_map() && it.value.entry("unknownFields").is_none())
        {
            settings.unknown_fields = UnknownFields::Warn;
        }
        Self { settings, are_deployed: true }
    }
}

impl Crd {
    pub(crate) fn read(object: &Node<'_>, findings: &mut Findings) -> Option<Self> {
        findings.ok(Self::new(&object.to_json()).map_err(|fault| fault.at(object.span)))
    }

    /// Reads a file that holds our CRD once, perhaps among other objects.
    pub fn from_file(file: &str, contents: &[u8]) -> Result<Self, Vec<Diagnostic>> {
        let (source, mut crds) =
            (Source::new(file, contents).map_err(|fault| vec![fault])?, Vec::new());
        no_errors(source.read(&|_| false, &mut |document, findings| {
            objects::each(document, findings, &mut |object, _, findings| {
                if Self::is_ours(object) {
                    crds.extend(Self::read(object, findings));
                }
            });
        }))?;
        crds.dedup();
        let count = if crds.is_empty() { "no" } else { "more than one" };
        crds.pop().filter(|_| crds.is_empty()).ok_or_else(|| {
            let fault = Diagnostic::error(
                Code::Required,
                format!("{} holds {count} CRD called {CRD_NAME}", escape(file, 1024)),
            );
            vec![
                fault.help(format!("take it from the cluster: kubectl get crd {CRD_NAME} -o yaml")),
            ]
        })
    }
}

//! Reads the files that say what a cluster enforces: the policy's settings, and the CRD.

use super::file::no_errors;
use super::{releases, variables};
use crate::document::manifest::Source;
use crate::document::{Node, unknown_entries};
use crate::model::{PolicySettings, UnknownFields};
use crate::report::{Code, Diagnostic, Findings, escape, join};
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
    /// What their file leaves unsaid, such as values that are held elsewhere.
    pub warnings: Vec<Diagnostic>,
}

impl From<PolicySettings> for Limits {
    fn from(settings: PolicySettings) -> Self {
        Self { settings, are_deployed: false, warnings: Vec::new() }
    }
}

impl PolicySettings {
    /// Reads a YAML or JSON file that holds bare settings, our policy's manifest, our chart's values,
    /// or a Flux HelmRelease or Argo CD Application that installs our chart.
    ///
    /// ```
    /// use bootc_config::PolicySettings;
    ///
    /// let values = PolicySettings::from_file("values.yaml", b"settings: {requiredName: main}");
    /// let bare = PolicySettings::from_file("bare.yaml", b"requiredName: main\nunknownFields: warn");
    /// assert_eq!(values.unwrap(), bare.unwrap());
    /// ```
    pub fn from_file(file: &str, contents: &[u8]) -> Result<Self, Vec<Diagnostic>> {
        Limits::from_file(file, contents).map(|limits| limits.settings)
    }
}

impl Limits {
    /// Whether `object` is our policy, or installs our chart.
    pub(crate) fn are_in(object: &Node<'_>) -> bool {
        policy::is_ours(object) || releases::is_ours(object)
    }

    /// The limits that such an object deploys.
    pub(crate) fn deployed_by(
        object: &Node<'_>,
        source: &Source<'_>,
        findings: &mut Findings,
    ) -> Vec<Self> {
        let of_policy = |policy: &Node<'_>, findings: &mut Findings| {
            empty_values(policy.at(&["spec", "settings"]), findings);
            Self::deployed(policy::settings(policy, findings))
        };
        if policy::is_ours(object) {
            return vec![variables::judge(object, findings, &of_policy).value];
        }
        let all = releases::values(object, source, findings);
        all.iter().map(|values| variables::judge(values, findings, &Self::of_chart).value).collect()
    }

    fn deployed(settings: PolicySettings) -> Self {
        Self { are_deployed: true, ..settings.into() }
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
        let mut warnings = no_errors(source.read(&|_| false, &mut |document, findings| {
            if document.get("kind").is_some() {
                has_objects = true;
                for object in [document].into_iter().chain(document.list_at("items")) {
                    for new in Self::deployed_by(object, &source, findings) {
                        take(new, object, findings);
                    }
                }
            } else if !document.is_null() {
                take(
                    variables::judge(document, findings, &Self::of_values).value,
                    document,
                    findings,
                );
            }
        }))?;
        if limits.is_none() && has_objects {
            let message = format!(
                "{} holds no settings, and no policy or Helm release of ours",
                escape(file, 1024)
            );
            let help = format!(
                "give bare settings, the chart's values, or a policy or release whose name, module or chart is {POLICY_NAME}"
            );
            return Err(vec![Diagnostic::error(Code::Required, message).help(help)]);
        }
        if limits.is_none() {
            let warning =
                Diagnostic::warning(Code::NoInput, "the settings are empty, so no limit applies");
            warnings =
                source.place(vec![warning.help("check the command that wrote them, or write {}")]);
        }
        Ok(Self { warnings, ..limits.unwrap_or_else(|| PolicySettings::default().into()) })
    }

    /// Bare settings, or the values of a chart.
    fn of_values(document: &Node<'_>, findings: &mut Findings) -> Self {
        let is_chart = document.entries().iter().any(|entry| CHART_VALUES.contains(&&*entry.key));
        if is_chart || document.get(POLICY_NAME).is_some() {
            return Self::of_chart(document, findings);
        }
        empty_values(Some(document), findings);
        PolicySettings::read(Some(document), findings).into()
    }

    /// Our chart's values, or those of a chart that depends on ours.
    fn of_chart(document: &Node<'_>, findings: &mut Findings) -> Self {
        let values = document.get(POLICY_NAME).unwrap_or(document);
        if !values.is_map() && !values.is_null() {
            let fault = values.wrong_type("an object").path(POLICY_NAME);
            findings.push(fault.help("write the chart's values below it"));
        }
        for entry in unknown_entries(values, "", CHART_VALUES, None, findings) {
            findings.push(entry.unknown("").help(among(&entry.key, CHART_VALUES)));
        }
        empty_values(values.get("settings"), findings);
        let mut settings = PolicySettings::read(values.get("settings"), findings);
        // The chart's default, which a null removes.
        if values
            .entry("settings")
            .is_none_or(|it| it.value.is_map() && it.value.entry("unknownFields").is_none())
        {
            settings.unknown_fields = UnknownFields::Warn;
        }
        Self::deployed(settings)
    }
}

/// Warns of each setting and bound that is written with no value, and so limits nothing.
fn empty_values(settings: Option<&Node<'_>>, findings: &mut Findings) {
    for setting in settings.map(Node::entries).unwrap_or_default() {
        let bounds = setting
            .value
            .entries()
            .iter()
            .filter_map(|bound| bound.emptiness(&join("settings", &setting.key)));
        setting
            .emptiness("settings")
            .into_iter()
            .chain(bounds)
            .for_each(|warning| findings.push(warning));
    }
}

impl Crd {
    pub(crate) fn read(object: &Node<'_>, findings: &mut Findings) -> Option<Self> {
        findings.ok(Self::of(object).map_err(|fault| fault.at(object.span)))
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

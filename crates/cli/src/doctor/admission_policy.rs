//! Our ValidatingAdmissionPolicy, and its binding.

use bootc_config::PolicySettings;
use bootc_config::internal::installed::SETTINGS_ANNOTATION;
use bootc_config::internal::text::{escape, summary};
use k8s_openapi::api::admissionregistration::v1::{
    ValidatingAdmissionPolicy, ValidatingAdmissionPolicyBinding, ValidatingAdmissionPolicySpec,
};

use super::finding::{Finding, Status};
use super::rules::unmatched;
use crate::cluster::api::{Api, EVERYTHING};
use crate::snapshot::Faults;

const GROUP: &str = "/apis/admissionregistration.k8s.io/v1";

pub struct AdmissionPolicy {
    name: String,
    settings: String,
    spec: ValidatingAdmissionPolicySpec,
    /// What its bindings do when it fails.
    actions: Vec<String>,
}

impl AdmissionPolicy {
    /// Ours is the one that records our settings.
    pub async fn read(api: &Api) -> Result<Option<Self>, Faults> {
        let all = api
            .list::<ValidatingAdmissionPolicy>(
                &format!("{GROUP}/validatingadmissionpolicies"),
                EVERYTHING,
            )
            .await?;
        let ours = all.into_iter().flatten().find_map(|policy| {
            let settings = policy.metadata.annotations?.remove(SETTINGS_ANNOTATION)?;
            Some(Self {
                name: policy.metadata.name?,
                settings,
                spec: policy.spec?,
                actions: Vec::new(),
            })
        });
        let Some(ours) = ours else { return Ok(None) };
        let all = api
            .list::<ValidatingAdmissionPolicyBinding>(
                &format!("{GROUP}/validatingadmissionpolicybindings"),
                EVERYTHING,
            )
            .await?;
        let bindings = all
            .into_iter()
            .flatten()
            .map(|binding| binding.spec)
            .filter(|spec| spec.policy_name == ours.name);
        Ok(Some(Self {
            actions: bindings.flat_map(|spec| spec.validation_actions).collect(),
            ..ours
        }))
    }

    pub fn settings(&self) -> Result<PolicySettings, Faults> {
        PolicySettings::from_json(self.settings.as_bytes())
    }

    /// `has_lookup` says that Kubewarden looks for a rival.
    pub fn examine(&self, has_lookup: bool) -> Vec<Finding> {
        let say = |status: Status, what: &str| {
            status.of(
                "policy",
                format!("the ValidatingAdmissionPolicy {} {what}", escape(&self.name, 253)),
            )
        };
        let upgrade = "upgrade the chart, which writes it anew";
        let rules = self
            .spec
            .match_constraints
            .iter()
            .flat_map(|constraints| &constraints.resource_rules)
            .flatten();
        let unmatched =
            unmatched(rules.map(|rule| {
                [&rule.api_groups, &rule.api_versions, &rule.resources, &rule.operations]
            }));
        let mut parts = vec![say(Status::Ok, "is bound to deny")];
        if !self.actions.iter().any(|action| action == "Deny") {
            parts.push(
                say(Status::Fault, "has no binding that denies")
                    .help("install the chart with mode=protect"),
            );
        }
        if !unmatched.is_empty() {
            parts.push(
                say(Status::Fault, &format!("has no rule for {}", unmatched.join(" or ")))
                    .help(upgrade),
            );
        }
        match self.settings() {
            Err(faults) => parts.push(
                say(Status::Fault, &format!("records bad settings: {}", summary(&faults)))
                    .help(upgrade),
            ),
            Ok(settings) if settings.required_name().is_some() => {}
            Ok(_) if has_lookup => parts.push(say(
                Status::Ok,
                "leaves the singleton rule to Kubewarden, as requiredName is not set",
            )),
            Ok(_) => {
                let warning = say(
                    Status::Warning,
                    "cannot look for a rival, so without requiredName nothing stops a second configuration",
                );
                parts.push(warning.help("set the chart's settings.requiredName"));
            }
        }
        parts
    }
}

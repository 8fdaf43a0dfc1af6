//! The two engines that can enforce the rules, of which a cluster needs one.

use bootc_config::PolicySettings;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Access, Condition, Faults, POLICY_NAME, Part, Unread};

#[derive(Clone, Debug)]
pub struct Guards {
    /// Our ClusterAdmissionPolicies, unless Kubewarden's CRDs are not installed.
    pub policies: Part<Option<Vec<Policy>>>,
    /// The policy groups that hold our module.
    pub groups: Part<Vec<Policy>>,
    pub admission_policy: Part<Option<AdmissionPolicy>>,
    pub server: Option<Server>,
    pub kubewarden_probe: Part<Probe>,
    pub admission_policy_probe: Part<Probe>,
}

impl Default for Guards {
    fn default() -> Self {
        Self {
            policies: Err(Unread::Skipped),
            groups: Err(Unread::Skipped),
            admission_policy: Err(Unread::Skipped),
            server: None,
            kubewarden_probe: Err(Unread::Skipped),
            admission_policy_probe: Err(Unread::Skipped),
        }
    }
}

impl Guards {
    fn kubewarden(&self) -> impl Iterator<Item = &Policy> {
        self.policies.iter().flatten().chain(&self.groups).flatten()
    }

    /// The one that guards configurations. A second may be trying new limits in monitor mode.
    pub fn policy(&self) -> Option<&Policy> {
        let is_for_flags = |policy: &Policy| {
            let rules = &policy.scope.rules;
            !rules.is_empty() && rules.iter().all(|rule| rule.api_groups == ["apps"])
        };
        let candidates = self.kubewarden().filter(|policy| !is_for_flags(policy));
        candidates.min_by_key(|policy| (!policy.denies, policy.name != POLICY_NAME))
    }

    /// The settings of each deployed policy, and whether it denies or only reports.
    pub fn settings(&self) -> impl Iterator<Item = (&Result<PolicySettings, Faults>, bool)> {
        let builtin = self.admission_policy.iter().flatten();
        let builtin = builtin.map(|policy| (&policy.settings, !policy.denying_bindings.is_empty()));
        let first = self.policy();
        let others = self
            .kubewarden()
            .filter(move |it| !first.is_some_and(|first| std::ptr::eq(first, *it)));
        let kubewarden = first.into_iter().chain(others);
        kubewarden.map(|policy| (&policy.settings, policy.denies)).chain(builtin)
    }

    /// Why a policy of ours may have been missed.
    pub fn unread(&self) -> impl Iterator<Item = &Unread> {
        let parts = [
            self.policies.as_ref().err(),
            self.groups.as_ref().err(),
            self.admission_policy.as_ref().err(),
        ];
        parts.into_iter().flatten()
    }

    /// Whether the ValidatingAdmissionPolicy is known to be the only engine.
    pub fn is_builtin_alone(&self) -> bool {
        matches!(self.admission_policy, Ok(Some(_)))
            && self.policy().is_none()
            && matches!((&self.policies, &self.groups), (Ok(None), _) | (Ok(_), Ok(_)))
    }
}

/// A ClusterAdmissionPolicy, or one member of a ClusterAdmissionPolicyGroup.
#[derive(Clone, Debug)]
pub struct Policy {
    pub name: String,
    pub member: Option<String>,
    pub server: String,
    pub denies: bool,
    pub fails_open: bool,
    pub scope: Scope,
    pub settings: Result<PolicySettings, Faults>,
    /// Its `contextAwareResources`.
    pub grants: Vec<Value>,
    /// Its `policyStatus`.
    pub status: Option<String>,
    pub conditions: Vec<Condition>,
}

#[derive(Clone, Debug)]
pub struct AdmissionPolicy {
    pub name: String,
    pub fails_open: bool,
    pub scope: Scope,
    pub settings: Result<PolicySettings, Faults>,
    pub denying_bindings: Vec<Scope>,
}

/// The requests that a policy or a binding applies to.
#[derive(Clone, Debug, Default)]
pub struct Scope {
    pub rules: Vec<Rule>,
    pub excluded: Vec<Rule>,
    /// It has an `objectSelector`, so an object gets out by its labels.
    pub selects_objects: bool,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Rule {
    pub api_groups: Vec<String>,
    pub api_versions: Vec<String>,
    pub resources: Vec<String>,
    pub operations: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scope: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub resource_names: Vec<String>,
}

/// The PolicyServer that the policy names, and Kubewarden's accounts.
#[derive(Clone, Debug)]
pub struct Server {
    /// Kubewarden's CRDs are installed, and hold none by this name.
    pub is_missing: bool,
    pub serving: (Access, Basis),
    pub scanning: (Access, Basis),
}

/// How an account's name is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Basis {
    Known,
    /// Nothing in the cluster names it, so it is the usual one.
    Assumed,
    /// What would name it could not be read.
    Guessed,
}

/// The answer to a dry-run create that only a policy of ours denies.
#[derive(Clone, Debug)]
pub enum Probe {
    Denied(String),
    Admitted,
    /// The API server could not call the webhook.
    Unanswered(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Engine {
    Kubewarden,
    AdmissionPolicy,
}

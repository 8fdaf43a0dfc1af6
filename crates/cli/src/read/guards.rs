//! Our policies in either engine, and the policy server that runs the module.

use bootc_config::PolicySettings;
use bootc_config::internal::installed::{SETTINGS_ANNOTATION, is_our_policy};
use serde::Deserialize;
use serde_json::{Value, json};

use super::api::params::ListParams;
use super::api::{Api, collection};
use crate::snapshot::{AdmissionPolicy, Basis, Guards, Part, Policy, Scope, Server};

const KUBEWARDEN: &str = "policies.kubewarden.io/v1";
const ADMISSION: &str = "admissionregistration.k8s.io/v1";

/// What the user says of Kubewarden, in place of what would be found.
#[derive(Default)]
pub struct Kubewarden {
    pub policy: Option<String>,
    pub namespace: Option<String>,
    pub server_account: Option<String>,
    pub scanner_account: String,
}

fn text(value: &Value) -> Option<String> {
    value.as_str().filter(|text| !text.is_empty()).map(Into::into)
}

/// The entries of a list. The API server has held each to its schema, and one that we cannot read
/// counts as absent, which can only add a fault to the report.
fn entries<'v, T: Deserialize<'v>>(list: &'v Value) -> Vec<T> {
    list.as_array().into_iter().flatten().filter_map(|entry| T::deserialize(entry).ok()).collect()
}

fn scope(spec: &Value, rules: &str) -> Scope {
    let (labels, expressions) =
        ["matchLabels", "matchExpressions"].map(|key| &spec["objectSelector"][key]).into();
    Scope {
        rules: entries(&spec[rules]),
        excluded: entries(&spec["excludeResourceRules"]),
        selects_objects: labels.as_object().is_some_and(|labels| !labels.is_empty())
            || expressions.get(0).is_some(),
    }
}

/// `module` holds the module's own keys: the policy's `spec`, or a member of a group.
fn policy(object: &Value, member: Option<&String>, module: &Value) -> Policy {
    let (spec, status) = (&object["spec"], &object["status"]);
    Policy {
        name: text(&object["metadata"]["name"]).unwrap_or_default(),
        member: member.cloned(),
        server: text(&spec["policyServer"]).unwrap_or("default".into()),
        denies: spec["mode"] != "monitor",
        fails_open: spec["failurePolicy"] == "Ignore",
        scope: scope(spec, "rules"),
        settings: PolicySettings::from_json(module["settings"].to_string().as_bytes()),
        grants: entries(&module["contextAwareResources"]),
        status: text(&status["policyStatus"]),
        conditions: entries(&status["conditions"]),
    }
}

impl Api {
    async fn all<T>(
        &self,
        group: &str,
        plural: &str,
        keep: impl FnMut(Value) -> Option<T>,
    ) -> Part<Option<Vec<T>>> {
        self.list(&collection(group, None, plural), ListParams::default(), keep).await
    }

    /// `name` picks Kubewarden's policy or group, in place of its module and settings.
    pub async fn policies(&self, name: Option<&str>) -> Guards {
        let is_named = |object: &Value| name.map(|name| object["metadata"]["name"] == name);
        let single = |object: Value| {
            let is_ours = is_named(&object).unwrap_or_else(|| is_our_policy(&object));
            is_ours.then(|| policy(&object, None, &object["spec"]))
        };
        let group = |object: Value| {
            let mut members = object["spec"]["policies"].as_object().into_iter().flatten();
            let (member, module) = members.find(|(_, spec)| {
                is_our_policy(&json!({"kind": "ClusterAdmissionPolicy", "spec": spec}))
            })?;
            is_named(&object).unwrap_or(true).then(|| policy(&object, Some(member), module))
        };
        let policies = self.all(KUBEWARDEN, "clusteradmissionpolicies", single).await;
        let groups = match policies {
            Ok(None) => Ok(None),
            _ => self.all(KUBEWARDEN, "clusteradmissionpolicygroups", group).await,
        };
        let (groups, admission_policy) =
            (groups.map(Option::unwrap_or_default), self.admission_policy().await);
        Guards { policies, groups, admission_policy, ..Guards::default() }
    }

    /// Ours is the one that records our settings.
    async fn admission_policy(&self) -> Part<Option<AdmissionPolicy>> {
        let ours = |object: Value| {
            let settings = object["metadata"]["annotations"][SETTINGS_ANNOTATION].as_str()?;
            Some(AdmissionPolicy {
                name: text(&object["metadata"]["name"])?,
                fails_open: object["spec"]["failurePolicy"] == "Ignore",
                scope: scope(&object["spec"]["matchConstraints"], "resourceRules"),
                settings: PolicySettings::from_json(settings.as_bytes()),
                denying_bindings: Vec::new(),
            })
        };
        let all = self.all(ADMISSION, "validatingadmissionpolicies", ours).await?;
        let Some(ours) = all.into_iter().flatten().next() else { return Ok(None) };
        let denying = |object: Value| {
            let spec = &object["spec"];
            let denies = entries::<&str>(&spec["validationActions"]).contains(&"Deny");
            (denies && spec["policyName"] == *ours.name)
                .then(|| scope(&spec["matchResources"], "resourceRules"))
        };
        let bindings = self.all(ADMISSION, "validatingadmissionpolicybindings", denying).await?;
        Ok(Some(AdmissionPolicy { denying_bindings: bindings.unwrap_or_default(), ..ours }))
    }

    pub async fn policy_server(&self, name: &str, given: &Kubewarden) -> Server {
        let account = |server: Value| {
            let account = text(&server["spec"]["serviceAccountName"]).unwrap_or("default".into());
            (server["metadata"]["name"] == name).then_some(account)
        };
        let accounts = self.all(KUBEWARDEN, "policyservers", account).await;
        let is_missing = matches!(&accounts, Ok(Some(found)) if found.is_empty());
        let account = match &given.server_account {
            Some(given) => Ok(Some(given.clone())),
            None => accounts.map(|found| found?.pop()),
        };
        let namespace = match &given.namespace {
            Some(given) => Ok(Some(given.clone())),
            None => self.server_namespace(&format!("policy-server-{name}")).await,
        };
        let or_usual = |found: Part<Option<String>>, usual: &str| match found {
            Ok(Some(name)) => (name, Basis::Known),
            Ok(None) => (usual.into(), Basis::Assumed),
            Err(_) => (usual.into(), Basis::Guessed),
        };
        let (namespace, basis) = or_usual(namespace, "kubewarden");
        let (account, own_basis) = or_usual(account, "policy-server");
        let serving = self.access(&namespace, &account, &["get", "list", "watch"]).await;
        let scanning = self.access(&namespace, &given.scanner_account, &["list"]).await;
        Server { is_missing, serving: (serving, basis.max(own_basis)), scanning: (scanning, basis) }
    }

    /// Kubewarden gives a PolicyServer's Deployment and Service one name, in its own namespace.
    async fn server_namespace(&self, name: &str) -> Part<Option<String>> {
        let (all, filter) =
            (collection("apps/v1", None, "deployments"), format!("metadata.name={name}"));
        let namespace = |object: Value| text(&object["metadata"]["namespace"]);
        let deployments = self.list(&all, ListParams::default().fields(&filter), namespace).await;
        if let Ok(Some([only])) = deployments.as_ref().map(Option::as_deref) {
            return Ok(Some(only.clone()));
        }
        let of_service = |object: Value| {
            let mut services =
                object["webhooks"].as_array()?.iter().map(|it| &it["clientConfig"]["service"]);
            text(&services.find(|service| service["name"] == name)?["namespace"])
        };
        let found = self.all(ADMISSION, "validatingwebhookconfigurations", of_service).await?;
        found
            .into_iter()
            .flatten()
            .next()
            .map_or(deployments.map(|_| None), |found| Ok(Some(found)))
    }
}

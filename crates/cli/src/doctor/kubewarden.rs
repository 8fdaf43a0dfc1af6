//! Our ClusterAdmissionPolicy, and the accounts of Kubewarden that it depends on.

use bootc_config::PolicySettings;
use bootc_config::internal::installed::{POLICY_NAME, is_our_policy};
use bootc_config::internal::resource::{API_VERSION, GROUP, KIND, PLURAL, VERSION};
use bootc_config::internal::text::{escape, summary};
use k8s_openapi::api::admissionregistration::v1::RuleWithOperations;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use serde::Deserialize;
use serde_json::{Value, json};

use super::Doctor;
use super::finding::{Finding, Status, of_access};
use super::policy_server::{self, KUBEWARDEN_API, Server};
use super::probe::{Engine, Probe};
use super::rules::unmatched;
use crate::cluster::access::Access;
use crate::cluster::api::{Condition, EVERYTHING, malformed};
use crate::print::shell::word;
use crate::snapshot::Faults;

pub const ACCESS_CHECKS: [&str; 2] = ["policy-server-access", "audit-scanner-access"];

#[derive(Deserialize)]
pub struct Policy {
    metadata: ObjectMeta,
    spec: Spec,
    #[serde(default)]
    status: PolicyStatus,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Spec {
    policy_server: Option<String>,
    mode: String,
    failure_policy: String,
    settings: Value,
    rules: Vec<RuleWithOperations>,
    context_aware_resources: Vec<Value>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct PolicyStatus {
    policy_status: Option<String>,
    conditions: Vec<Condition>,
}

pub struct Kubewarden {
    is_installed: bool,
    pub policy: Option<Policy>,
}

impl Kubewarden {
    pub async fn read(doctor: &Doctor<'_>) -> Result<Self, Faults> {
        let all = doctor
            .api
            .list::<Value>(&format!("{KUBEWARDEN_API}/clusteradmissionpolicies"), EVERYTHING)
            .await?;
        let mut candidates = Vec::new();
        for object in all.iter().flatten() {
            let policy = Policy::deserialize(object).map_err(malformed)?;
            if doctor
                .args
                .policy
                .as_deref()
                .map_or_else(|| is_our_policy(object), |name| name == policy.name())
            {
                candidates.push(policy);
            }
        }
        // A second one may be trying new limits in monitor mode.
        let policy = candidates
            .into_iter()
            .min_by_key(|policy| (policy.spec.mode == "monitor", policy.name() != POLICY_NAME));
        Ok(Self { is_installed: all.is_some(), policy })
    }
}

pub async fn examine(
    doctor: &Doctor<'_>,
    kubewarden: &Result<Kubewarden, Faults>,
    probe: &Probe,
) -> Vec<Finding> {
    let Doctor { api, args, kubectl, .. } = doctor;
    let policy = kubewarden.as_ref().ok().and_then(|kubewarden| kubewarden.policy.as_ref());
    let server_name = policy.map_or("default", Policy::server);
    let server = policy_server::read(api, server_name).await;
    let namespace = match &args.kubewarden_namespace {
        Some(given) => Ok(Some(given.clone())),
        None => policy_server::namespace(api, server_name).await,
    };
    let own_account = if let Ok(Server::RunsAs(account)) = &server { Some(account) } else { None };
    let account = args.policy_server_account.as_ref().or(own_account);
    let known_namespace = namespace.iter().flatten().next();
    let ask = async |account: &str, needed| {
        Access::ask(api, known_namespace.map_or("kubewarden", String::as_str), account, needed)
            .await
    };
    let serving =
        ask(account.map_or("policy-server", String::as_str), &["get", "list", "watch"]).await;

    // A policy server can also run without Kubewarden's CRDs, registered by hand.
    let no_sign = matches!(probe, Probe::Admitted | Probe::Failed(_)) && !serving.has_any();
    if no_sign && kubewarden.as_ref().is_ok_and(|kubewarden| !kubewarden.is_installed) {
        let absent = |id| Status::Warning.of(id, "Kubewarden is not installed");
        let help = "nothing stops a second configuration; install our chart with Kubewarden, or with admissionPolicy.enabled=true";
        return ACCESS_CHECKS
            .into_iter()
            .chain(["policy"])
            .map(absent)
            .chain([absent("enforcement").help(help)])
            .collect();
    }

    let guessed = |finding: Finding, is_known: bool, is_blind: bool| match is_known {
        true => finding,
        false => {
            finding.assuming("this account is assumed, as the policy server was not seen", is_blind)
        }
    };
    let harm = "the policy may hang, or silently admit a second configuration";
    let serving = match policy
        .is_none_or(|policy| policy.settings().map_or(true, |settings| settings.cluster_lookup()))
    {
        true => {
            let is_blind = namespace.is_err() || account.is_none() && server.is_err();
            guessed(
                of_access(ACCESS_CHECKS[0], &serving, harm, kubectl),
                known_namespace.and(account).is_some(),
                is_blind,
            )
        }
        false => Status::Ok.of(ACCESS_CHECKS[0], "none is needed, as clusterLookup is false"),
    };
    let scanning = of_access(
        ACCESS_CHECKS[1],
        &ask(&args.audit_scanner_account, &["list"]).await,
        "audits silently skip configurations",
        kubectl,
    );
    let mut parts = vec![serving, guessed(scanning, known_namespace.is_some(), namespace.is_err())];
    parts.push(probe.finding(Engine::Kubewarden, policy.map_or(POLICY_NAME, Policy::name)));
    match kubewarden {
        Err(faults) => parts.push(Finding::unknown("policy", faults)),
        Ok(Kubewarden { is_installed: false, .. }) => parts.push(
            Status::Warning
                .of("policy", "Kubewarden's CRDs are not installed, so there is no mode to read"),
        ),
        Ok(Kubewarden { policy: None, .. }) => {
            let fault = Status::Fault.of("policy", "no ClusterAdmissionPolicy of ours is deployed");
            parts.push(fault.help("install the bootc-config chart, or apply the release's policy.yaml; if yours is renamed, pass --policy"));
        }
        Ok(Kubewarden { policy: Some(policy), .. }) => {
            parts.extend(policy.examine(kubectl));
            parts.extend(policy.state(matches!(server, Ok(Server::Missing))));
        }
    }
    parts
}

impl Policy {
    fn name(&self) -> &str {
        self.metadata.name.as_deref().unwrap_or_default()
    }

    fn server(&self) -> &str {
        self.spec.policy_server.as_deref().filter(|name| !name.is_empty()).unwrap_or("default")
    }

    pub fn settings(&self) -> Result<PolicySettings, Faults> {
        PolicySettings::from_json(self.spec.settings.to_string().as_bytes())
    }

    fn say(&self, status: Status, what: &str) -> Finding {
        status.of("policy", format!("{} {what}", escape(self.name(), 253)))
    }

    /// What is wrong with it as it is written.
    fn examine(&self, kubectl: &str) -> Vec<Finding> {
        let spec = &self.spec;
        let patch = |spec: Value| {
            format!(
                "{kubectl} patch clusteradmissionpolicy {} --type merge -p {}",
                word(self.name()),
                word(json!({"spec": spec}).to_string())
            )
        };
        let mut parts = vec![self.say(Status::Ok, "is in protect mode")];
        if spec.mode == "monitor" {
            parts.push(
                self.say(Status::Fault, "is in monitor mode, so it denies nothing")
                    .fix(patch(json!({"mode": "protect"}))),
            );
        }
        let unmatched =
            unmatched(spec.rules.iter().map(|rule| {
                [&rule.api_groups, &rule.api_versions, &rule.resources, &rule.operations]
            }));
        if !unmatched.is_empty() {
            let missing = json!({"apiGroups": [GROUP], "apiVersions": [VERSION], "resources": [PLURAL], "operations": unmatched});
            let rules: Vec<_> =
                spec.rules.iter().map(|rule| json!(rule)).chain([missing]).collect();
            let fault = self.say(
                Status::Fault,
                &format!("has no rule for {}, so it lets those through", unmatched.join(" or ")),
            );
            parts.push(fault.fix(patch(json!({"rules": rules}))));
        }
        if spec.failure_policy == "Ignore" {
            parts.push(
                self.say(Status::Warning, "admits everything while the policy server is down")
                    .fix(patch(json!({"failurePolicy": "Fail"}))),
            );
        }
        let grant = json!({"apiVersion": API_VERSION, "kind": KIND});
        match self.settings() {
            Err(faults) => {
                let fault =
                    self.say(Status::Fault, &format!("has bad settings: {}", summary(&faults)));
                parts.push(fault.help("correct them: the policy server will not start with these"));
            }
            Ok(settings)
                if settings.cluster_lookup() && !spec.context_aware_resources.contains(&grant) =>
            {
                let grants = [&spec.context_aware_resources[..], &[grant]].concat();
                parts.push(
                    self.say(Status::Fault, "lacks its context grant, so it denies every create")
                        .fix(patch(json!({"contextAwareResources": grants}))),
                );
            }
            Ok(settings) if !settings.cluster_lookup() && settings.required_name().is_none() => {
                parts.push(
                    self.say(Status::Warning, "leaves the singleton rule unchecked")
                        .help("set requiredName, or turn clusterLookup on"),
                );
            }
            Ok(_) => {}
        }
        parts
    }

    /// What is wrong with it as Kubewarden's controller reports it.
    fn state(&self, lacks_server: bool) -> Option<Finding> {
        let server = escape(self.server(), 253);
        let inactive = self
            .status
            .conditions
            .iter()
            .find(|it| it.type_ == "PolicyActive" && it.status != "True");
        let logs = format!(
            "look at the newest pod of the PolicyServer {server}: one that cannot load a module or its settings exits"
        );
        let (what, help) = match (self.status.policy_status.as_deref(), inactive) {
            _ if lacks_server => (
                format!("names the PolicyServer {server}, which does not exist"),
                "create it, or install the policy anew with the chart's policyServer.name".into(),
            ),
            (Some("active") | None, None) => return None,
            (Some("active") | None, Some(condition)) => (
                format!(
                    "has PolicyActive false ({}), so only an old server pod can still be answering",
                    escape(&condition.message, 200)
                ),
                logs,
            ),
            (Some(status), _) => (format!("is {}, and not yet active", escape(status, 64)), logs),
        };
        Some(self.say(Status::Fault, &what).help(help))
    }
}

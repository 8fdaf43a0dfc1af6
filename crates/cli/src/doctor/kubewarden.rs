//! Kubewarden: its accounts, the policy's mode, and whether the policy really denies.

use bootc_config::internal::admission::PROBE_ANNOTATION;
use bootc_config::internal::resource::{API_VERSION, DEFAULT_NAME, KIND, PLURAL};
use bootc_config::internal::text::{codes_in, escape, summary};
use bootc_config::{Code, PolicySettings};
use bootc_config_loader::internal::collection;
use http::{Method, StatusCode};
use serde_json::{Value, json};

use super::Doctor;
use super::access::Access;
use super::finding::{Finding, Status};
use super::resource::Stored;
use crate::api::{Faults, elements, is_denial, name_of, parse, webhook_failed};
use crate::shell::word;

const POLICIES: &str = "/apis/policies.kubewarden.io/v1/clusteradmissionpolicies";
const CHART_NAME: &str = "bootc-config";

enum Presence {
    NoKubewarden,
    NoPolicy,
    Policy(Value),
}

/// The ClusterAdmissionPolicy, as far as it can be seen.
pub struct Deployed {
    presence: Result<Presence, Faults>,
    pub settings: PolicySettings,
    bad_settings: Faults,
}

impl Deployed {
    pub async fn find(doctor: &Doctor<'_>) -> Self {
        let presence = doctor.api.list::<Value>(POLICIES, "").await.map(|list| {
            let Some(list) = list else { return Presence::NoKubewarden };
            let all = || list.iter();
            let named = all().find(|policy| {
                name_of(policy) == doctor.args.policy.as_deref().unwrap_or(CHART_NAME)
            });
            let names_us = |rule: &Value| elements(&rule["resources"]).contains(&json!(PLURAL));
            let by_rule = all().find(|policy| {
                doctor.args.policy.is_none()
                    && elements(&policy["spec"]["rules"]).iter().any(names_us)
            });
            named.or(by_rule).cloned().map_or(Presence::NoPolicy, Presence::Policy)
        });
        let settings = match &presence {
            Ok(Presence::Policy(policy)) => {
                PolicySettings::from_json(policy["spec"]["settings"].to_string().as_bytes())
            }
            _ => Ok(PolicySettings::default()),
        };
        Self {
            presence,
            bad_settings: settings.clone().err().unwrap_or_default(),
            settings: settings.unwrap_or_default(),
        }
    }

    pub async fn examine(&self, doctor: &Doctor<'_>, stored: &Stored) -> Vec<Finding> {
        const IDS: [&str; 4] =
            ["policy-server-access", "audit-scanner-access", "policy", "enforcement"];
        let args = doctor.args;
        let server = Access::ask(
            doctor,
            &args.kubewarden_namespace,
            &args.policy_server_account,
            &["get", "list", "watch"],
        )
        .await;
        let probe = self.probe(doctor, stored).await;
        // A policy server can also run without Kubewarden's CRDs, registered by hand.
        let no_sign = matches!(probe, Probe::Admitted | Probe::Failed(_)) && !server.has_any();
        if matches!(self.presence, Ok(Presence::NoKubewarden)) && no_sign {
            let [server, scanner, policy, enforcement] =
                IDS.map(|id| Status::Warning.of(id, "Kubewarden is not installed"));
            let help = "nothing stops a second configuration; install Kubewarden, then the bootc-config chart";
            return vec![server, scanner, policy, enforcement.help(help)];
        }
        let scanner =
            Access::ask(doctor, &args.kubewarden_namespace, &args.audit_scanner_account, &["list"])
                .await;
        vec![
            match self.settings.cluster_lookup() {
                true => server.finding(
                    doctor,
                    IDS[0],
                    "the policy may hang, or silently admit a second configuration",
                ),
                false => Status::Ok.of(IDS[0], "none is needed, as clusterLookup is false"),
            },
            scanner.finding(doctor, IDS[1], "audits silently skip configurations"),
            self.manifest(doctor, IDS[2]),
            probe.finding(IDS[3]),
        ]
    }

    fn manifest(&self, doctor: &Doctor<'_>, id: &str) -> Finding {
        let policy = match &self.presence {
            Err(faults) => return Finding::unknown(id, faults),
            Ok(Presence::NoKubewarden) => {
                return Status::Warning
                    .of(id, "Kubewarden's CRDs are not installed, so there is no mode to read");
            }
            Ok(Presence::NoPolicy) => {
                let fault = Status::Fault
                    .of(id, "no ClusterAdmissionPolicy for configurations is deployed");
                return fault
                    .help("install the bootc-config chart, or apply the release's policy.yaml");
            }
            Ok(Presence::Policy(policy)) => policy,
        };
        let (name, spec) = (word(name_of(policy)), &policy["spec"]);
        let patch = |spec: Value| {
            format!(
                "{} patch clusteradmissionpolicy {name} --type merge -p {}",
                doctor.kubectl,
                word(json!({"spec": spec}).to_string())
            )
        };
        let (granted, grant) = (
            elements(&spec["contextAwareResources"]),
            json!({"apiVersion": API_VERSION, "kind": KIND}),
        );
        if spec["mode"] == "monitor" {
            Status::Fault
                .of(id, format!("{name} is in monitor mode, so it denies nothing"))
                .fix(patch(json!({"mode": "protect"})))
        } else if !self.bad_settings.is_empty() {
            let fault = Status::Fault
                .of(id, format!("{name} has bad settings: {}", summary(&self.bad_settings)));
            fault.help("correct them: the policy server will not start with these")
        } else if self.settings.cluster_lookup() && !granted.contains(&grant) {
            let fault = Status::Fault
                .of(id, format!("{name} lacks its context grant, so it denies every create"));
            fault.fix(patch(json!({"contextAwareResources": ([granted, &[grant]].concat())})))
        } else if spec["failurePolicy"] == "Ignore" {
            let warning = Status::Warning
                .of(id, format!("{name} admits everything while the policy server is down"));
            warning.fix(patch(json!({"failurePolicy": "Fail"})))
        } else if !self.settings.cluster_lookup() && self.settings.required_name().is_none() {
            Status::Warning
                .of(id, format!("{name} leaves the singleton rule unchecked"))
                .help("set requiredName, or turn clusterLookup on")
        } else {
            Status::Ok.of(id, format!("{name} is in protect mode"))
        }
    }

    /// Creates a configuration as a dry run, under a name that has no rival.
    async fn probe(&self, doctor: &Doctor<'_>, stored: &Stored) -> Probe {
        let existing = stored.as_ref().ok().and_then(|all| all.first()).map(name_of);
        let name = existing.or(self.settings.required_name()).unwrap_or(DEFAULT_NAME);
        let metadata = json!({"name": name, "annotations": {PROBE_ANNOTATION: "true"}});
        let object =
            json!({"apiVersion": API_VERSION, "kind": KIND, "metadata": metadata, "spec": {}});
        let reply = match doctor
            .api
            .send(Method::POST, &format!("{}?dryRun=All", collection()), Some(&object))
            .await
        {
            Ok(reply) => reply,
            Err(faults) => return Probe::Failed(faults),
        };
        let message = reply.message();
        if is_denial(&reply) {
            Probe::Denied(message)
        } else if webhook_failed(&reply) {
            Probe::Unanswered(message)
        } else if reply.status == StatusCode::CONFLICT {
            // The server says AlreadyExists only after admission.
            Probe::Admitted
        } else {
            parse::<Value>(&reply).map_or_else(Probe::Failed, |_| Probe::Admitted)
        }
    }
}

enum Probe {
    Denied(String),
    Admitted,
    Unanswered(String),
    Failed(Faults),
}

impl Probe {
    fn finding(&self, id: &str) -> Finding {
        let logs = "look at the policy's status, and at the policy server's pods and logs";
        match self {
            Probe::Failed(faults) => Finding::unknown(id, faults),
            Probe::Admitted => Status::Fault
                .of(id, "the probe was admitted, so the policy is not in force")
                .help(logs),
            Probe::Unanswered(message) => Status::Fault
                .of(id, format!("no configuration can be written: {}", escape(message, 400)))
                .help(logs),
            // Under some settings the probe breaks a rule. That denial proves the point as well.
            Probe::Denied(message) => match codes_in(message).as_slice() {
                [] => Status::Unknown.of(
                    id,
                    format!("something else denied the probe first: {}", escape(message, 400)),
                ),
                codes if codes.contains(&Code::LookupFailed) => Status::Fault
                    .of(id, format!("the policy denies every create: {message}"))
                    .help(logs),
                [code, ..] => {
                    Status::Ok.of(id, format!("the policy denied the probe, with code {code}"))
                }
            },
        }
    }
}

//! A dry-run create that only a policy of ours denies, which proves that it is in force.

use std::time::Duration;

use bootc_config::internal::admission::PROBE_ANNOTATION;
use bootc_config::internal::resource::{API_VERSION, DEFAULT_NAME, KIND};
use bootc_config::internal::text::{escape, faults_in};
use bootc_config::{Code, PolicySettings};
use bootc_config_loader::internal::collection;
use http::{Method, StatusCode};
use serde::de::IgnoredAny;
use serde_json::json;

use super::Doctor;
use super::finding::{Finding, Status};
use crate::cluster::api::{is_denial, parse, webhook_failed};
use crate::snapshot::Faults;

/// A webhook may take 30 s. Only the API server's word on one that hangs tells it from a slow network.
const OUTLASTS_A_WEBHOOK: Duration = Duration::from_secs(40);

#[derive(Clone, Copy, PartialEq)]
pub enum Engine {
    Kubewarden,
    AdmissionPolicy,
}

pub enum Probe {
    Denied(String),
    Admitted,
    Unanswered(String),
    Failed(Faults),
}

impl Probe {
    /// The probe keeps to `settings`, and takes a name that has no rival if it may.
    pub async fn send(doctor: &Doctor<'_>, engine: Engine, settings: &PolicySettings) -> Self {
        let existing = doctor.stored.iter().flatten().next().map(|object| object.name());
        let name = settings.required_name().or(existing).unwrap_or(DEFAULT_NAME);
        // The API server asks a ValidatingAdmissionPolicy first. Ours lets this value through to the webhook.
        let addressee = if engine == Engine::Kubewarden { "kubewarden" } else { "true" };
        let metadata = json!({"name": name, "annotations": {PROBE_ANNOTATION: addressee}});
        let object = json!({"apiVersion": API_VERSION, "kind": KIND, "metadata": metadata, "spec": settings.conforming_spec()});
        let api = doctor.api.allowing(OUTLASTS_A_WEBHOOK);
        match api.send(Method::POST, &format!("{}?dryRun=All", collection()), Some(&object)).await {
            Err(faults) => Self::Failed(faults),
            Ok(reply) if is_denial(&reply) => Self::Denied(reply.message()),
            Ok(reply) if webhook_failed(&reply) => Self::Unanswered(reply.message()),
            // The server says AlreadyExists only after admission.
            Ok(reply) if reply.status == StatusCode::CONFLICT => Self::Admitted,
            Ok(reply) => parse::<IgnoredAny>(&reply).map_or_else(Self::Failed, |_| Self::Admitted),
        }
    }

    /// `name` is that of the policy that should have answered.
    pub fn finding(&self, engine: Engine, name: &str) -> Finding {
        const ID: &str = "enforcement";
        let (who, help) = match engine {
            Engine::Kubewarden => (
                "the policy",
                "look at the policy's status, and at the policy server's pods and logs",
            ),
            Engine::AdmissionPolicy => {
                ("the ValidatingAdmissionPolicy", "look at it and at its binding")
            }
        };
        let fault = |message: String| Status::Fault.of(ID, message).help(help);
        let message = match self {
            Self::Failed(faults) => return Finding::unknown(ID, faults),
            Self::Admitted => {
                return fault(format!("the probe was admitted, so {who} is not in force"));
            }
            Self::Unanswered(message) => {
                return fault(format!("no configuration can be written: {}", escape(message, 400)));
            }
            Self::Denied(message) => message,
        };
        let (faults, by_webhook) = (faults_in(message), message.starts_with("admission webhook"));
        // Kubewarden calls the webhook clusterwide-NAME.kubewarden.admission, or kw.cap.NAME in later releases.
        let is_named = ["clusterwide-", "kw.cap."].iter().any(|prefix| {
            [".", "\""].iter().any(|end| message.contains(&format!("\"{prefix}{name}{end}")))
        });
        // The probe may break limits that we could not read. Such a denial shows as much as the probe's own.
        let is_verdict = |(code, path): &(Code, &str)| {
            matches!(
                code,
                Code::Probe | Code::OutOfRange | Code::RequiredName | Code::MultipleConfigs
            ) && !path.starts_with("settings")
        };
        match faults.first() {
            _ if engine == Engine::AdmissionPolicy && by_webhook && !faults.is_empty() => {
                fault(format!("the probe got past {who}, so it is not in force"))
            }
            _ if by_webhook != (engine == Engine::Kubewarden) || faults.is_empty() && !is_named => {
                Status::Unknown.of(
                    ID,
                    format!("something else denied the probe first: {}", escape(message, 400)),
                )
            }
            Some((code, _)) if faults.iter().all(is_verdict) => {
                Status::Ok.of(ID, format!("{who} denied the probe, with code {code}"))
            }
            _ => {
                fault(format!("{who} denies even a valid configuration: {}", escape(message, 1000)))
            }
        }
    }
}

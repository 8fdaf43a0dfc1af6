//! A dry-run create that only a policy of ours denies, which proves that it is in force.

use std::time::Duration;

use bootc_config::internal::admission::PROBE_ANNOTATION;
use http::StatusCode;
use serde_json::{Value, json};

use super::api::params::PostParams;
use super::api::{Api, body, is_denial, webhook_failed};
use super::resource::configs;
use crate::snapshot::{API_VERSION, DEFAULT_NAME, Engine, KIND, Part, Probe, Snapshot, Stored};

/// A webhook may take 30 s. Only the API server's word on one that hangs tells it from a slow network.
const OUTLASTS_A_WEBHOOK: Duration = Duration::from_secs(40);
/// The API server asks a ValidatingAdmissionPolicy first. The chart's lets this value through.
const FOR_KUBEWARDEN: &str = "kubewarden";

impl Api {
    /// The probe keeps to the deployed settings, and takes a name that has no rival if it may.
    pub async fn probe(&self, engine: Engine, cluster: &Snapshot) -> Part<Probe> {
        let settings = cluster.guards.settings().find_map(|(settings, _)| settings.clone().ok());
        let settings = settings.unwrap_or_default();
        let existing = cluster.configs.iter().flatten().next().map(Stored::name);
        let name = settings.required_name().or(existing).unwrap_or(DEFAULT_NAME);
        let addressee = if engine == Engine::Kubewarden { FOR_KUBEWARDEN } else { "true" };
        let metadata = json!({"name": name, "annotations": {PROBE_ANNOTATION: addressee}});
        let object = json!({"apiVersion": API_VERSION, "kind": KIND, "metadata": metadata, "spec": settings.conforming_spec()});
        let dry_run = PostParams { dry_run: true, ..PostParams::default() };
        let request = configs().create(&dry_run, object.to_string().into());
        let reply = self.allowing(OUTLASTS_A_WEBHOOK).send(request).await?;
        if is_denial(&reply) {
            // A policy group gives its own message, and its members' as causes.
            let status: Value = serde_json::from_slice(&reply.body).unwrap_or_default();
            let causes = status["details"]["causes"].as_array().into_iter().flatten();
            let members = causes.filter(|it| {
                it["field"].as_str().is_some_and(|it| it.starts_with("spec.policies."))
            });
            let members =
                members.filter_map(|cause| Some(format!("; {}", cause["message"].as_str()?)));
            return Ok(Probe::Denied([reply.message()].into_iter().chain(members).collect()));
        }
        if webhook_failed(&reply) {
            return Ok(Probe::Unanswered(reply.message()));
        }
        // The server says AlreadyExists only after admission.
        if reply.status != StatusCode::CONFLICT {
            body(&reply)?;
        }
        Ok(Probe::Admitted)
    }
}

//! The two engines that can enforce the rules, of which a cluster needs one.

use bootc_config::PolicySettings;
use bootc_config::internal::installed::POLICY_NAME;

use super::Doctor;
use super::admission_policy::AdmissionPolicy;
use super::finding::{Finding, Status};
use super::kubewarden::{self, Kubewarden};
use super::probe::{Engine, Probe};
use crate::snapshot::Faults;

pub struct Guards {
    kubewarden: Result<Kubewarden, Faults>,
    admission_policy: Result<Option<AdmissionPolicy>, Faults>,
}

impl Guards {
    pub async fn read(doctor: &Doctor<'_>) -> Self {
        Self {
            kubewarden: Kubewarden::read(doctor).await,
            admission_policy: AdmissionPolicy::read(&doctor.api).await,
        }
    }

    fn policy(&self) -> Option<&kubewarden::Policy> {
        self.kubewarden.as_ref().ok()?.policy.as_ref()
    }

    /// The valid settings of each engine that is deployed.
    pub fn settings(&self) -> Vec<PolicySettings> {
        let builtin = self.admission_policy.iter().flatten().map(AdmissionPolicy::settings);
        let mut all: Vec<_> = self
            .policy()
            .map(kubewarden::Policy::settings)
            .into_iter()
            .chain(builtin)
            .flatten()
            .collect();
        all.dedup();
        all
    }

    /// Why an engine may have been missed.
    pub fn unread(&self) -> Option<&Faults> {
        self.kubewarden.as_ref().err().or(self.admission_policy.as_ref().err())
    }

    pub async fn examine(&self, doctor: &Doctor<'_>) -> Vec<Finding> {
        let (mut parts, settings) =
            (Vec::new(), self.settings().into_iter().next().unwrap_or_default());
        let send = async |engine| match doctor.wants("enforcement") {
            true => Probe::send(doctor, engine, &settings).await,
            false => Probe::Failed(Vec::new()),
        };
        if let Ok(Some(builtin)) = &self.admission_policy {
            parts.extend(builtin.examine(self.policy().is_some() && settings.cluster_lookup()));
            parts.push(
                send(Engine::AdmissionPolicy).await.finding(Engine::AdmissionPolicy, POLICY_NAME),
            );
            if self.kubewarden.is_ok() && self.policy().is_none() && doctor.args.policy.is_none() {
                parts.extend(kubewarden::ACCESS_CHECKS.map(|id| {
                    Status::Ok.of(id, "none is needed, as no Kubewarden policy is deployed")
                }));
                return parts;
            }
        }
        let probe = send(Engine::Kubewarden).await;
        parts.extend(kubewarden::examine(doctor, &self.kubewarden, &probe).await);
        // The other engine may be there, unseen.
        if let (Err(faults), None) = (&self.admission_policy, self.policy()) {
            parts.push(Finding::unknown("policy", faults));
        }
        parts
    }
}

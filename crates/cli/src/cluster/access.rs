//! Asks the API server what a service account may do with configurations.

use bootc_config::internal::resource::{CRD_NAME, GROUP, PLURAL};
use http::Method;
use serde_json::{Value, json};

use super::Doctor;
use super::finding::{Finding, Status};
use crate::api::{Faults, parse};
use crate::shell::word;

/// What an account needs, and which of that it lacks.
pub struct Access<'a> {
    namespace: &'a str,
    account: &'a str,
    needed: &'a [&'a str],
    missing: Result<Vec<&'a str>, Faults>,
}

impl<'a> Access<'a> {
    pub async fn ask(
        doctor: &Doctor<'_>,
        namespace: &'a str,
        account: &'a str,
        needed: &'a [&'a str],
    ) -> Self {
        let missing = async {
            let mut missing = Vec::new();
            for verb in needed {
                // A review is answered and never stored.
                let review = json!({
                    "apiVersion": "authorization.k8s.io/v1",
                    "kind": "SubjectAccessReview",
                    "spec": {
                        "user": format!("system:serviceaccount:{namespace}:{account}"),
                        "groups": ["system:serviceaccounts", format!("system:serviceaccounts:{namespace}"), "system:authenticated"],
                        "resourceAttributes": {"group": GROUP, "resource": PLURAL, "verb": verb},
                    },
                });
                let reply = doctor
                    .api
                    .send(
                        Method::POST,
                        "/apis/authorization.k8s.io/v1/subjectaccessreviews",
                        Some(&review),
                    )
                    .await?;
                if parse::<Value>(&reply)?["status"]["allowed"] != true {
                    missing.push(*verb);
                }
            }
            Ok(missing)
        };
        Self { namespace, account, needed, missing: missing.await }
    }

    /// Whether the account is known to have any of the verbs.
    pub fn has_any(&self) -> bool {
        self.missing.as_ref().is_ok_and(|missing| missing.len() < self.needed.len())
    }

    /// `harm` says what goes wrong when a verb is missing.
    pub fn finding(&self, doctor: &Doctor<'_>, id: &str, harm: &str) -> Finding {
        let who = word(format!("{}:{}", self.namespace, self.account));
        let missing = match &self.missing {
            Ok(missing) if missing.is_empty() => {
                return Status::Ok.of(id, format!("{who} may {}", self.needed.join(", ")));
            }
            Ok(missing) => missing.join(", "),
            Err(faults) => return Finding::unknown(id, faults),
        };
        // Names of its own, so that the fix never fights the chart over an object.
        let role = format!("bootc-config-{}", self.needed.join("-"));
        let binding = word(format!("{role}-{}-{}", self.namespace, self.account));
        let kubectl = &doctor.kubectl;
        let apply = format!("--dry-run=client -o yaml | {kubectl} apply -f -");
        Status::Fault.of(id, format!("{who} may not {missing}, so {harm}")).fix(format!(
            "{kubectl} create clusterrole {role} --verb {} --resource {CRD_NAME} {apply} && \
             {kubectl} create clusterrolebinding {binding} --clusterrole {role} --serviceaccount {who} {apply}",
            self.needed.join(",")
        ))
    }
}

//! Asks the API server what a service account may do with configurations.

use bootc_config::internal::resource::{CRD_NAME, GROUP, PLURAL};
use http::Method;
use k8s_openapi::api::authorization::v1::{
    ResourceAttributes, SubjectAccessReview, SubjectAccessReviewSpec,
};
use serde_json::json;

use super::api::{Api, parse};
use crate::print::shell::word;
use crate::snapshot::Faults;

/// What an account needs, and which of that it lacks.
pub struct Access {
    namespace: String,
    account: String,
    pub needed: &'static [&'static str],
    pub missing: Result<Vec<&'static str>, Faults>,
}

impl Access {
    pub async fn ask(
        api: &Api,
        namespace: &str,
        account: &str,
        needed: &'static [&'static str],
    ) -> Self {
        let groups = [
            "system:serviceaccounts".into(),
            format!("system:serviceaccounts:{namespace}"),
            "system:authenticated".into(),
        ];
        let missing = async {
            let mut missing = Vec::new();
            for verb in needed {
                let [group, resource, action] = [GROUP, PLURAL, verb].map(|text| Some(text.into()));
                let spec = SubjectAccessReviewSpec {
                    user: Some(format!("system:serviceaccount:{namespace}:{account}")),
                    groups: Some(groups.to_vec()),
                    resource_attributes: Some(ResourceAttributes {
                        group,
                        resource,
                        verb: action,
                        ..Default::default()
                    }),
                    ..Default::default()
                };
                // A review is answered and never stored.
                let review = json!(SubjectAccessReview { spec, ..Default::default() });
                let reply = api
                    .send(
                        Method::POST,
                        "/apis/authorization.k8s.io/v1/subjectaccessreviews",
                        Some(&review),
                    )
                    .await?;
                if !parse::<SubjectAccessReview>(&reply)?
                    .status
                    .is_some_and(|status| status.allowed)
                {
                    missing.push(*verb);
                }
            }
            Ok(missing)
        };
        Self {
            namespace: namespace.into(),
            account: account.into(),
            needed,
            missing: missing.await,
        }
    }

    /// `namespace:account`, as a word of a command.
    pub fn who(&self) -> String {
        word(format!("{}:{}", self.namespace, self.account))
    }

    /// Whether the account is known to have any of the verbs.
    pub fn has_any(&self) -> bool {
        self.missing.as_ref().is_ok_and(|missing| missing.len() < self.needed.len())
    }

    /// The command that grants what is needed.
    pub fn grant(&self, kubectl: &str) -> String {
        // Names of its own, so that it never fights the chart over an object.
        let role = format!("bootc-config-{}", self.needed.join("-"));
        let binding = word(format!("{role}-{}-{}", self.namespace, self.account));
        let (who, apply) = (self.who(), format!("--dry-run=client -o yaml | {kubectl} apply -f -"));
        format!(
            "{kubectl} create clusterrole {role} --verb {} --resource {CRD_NAME} {apply} && \
             {kubectl} create clusterrolebinding {binding} --clusterrole {role} --serviceaccount {who} {apply}",
            self.needed.join(",")
        )
    }
}

//! The CRD, the configurations, and who may read them.

use bootc_config_loader::Error;
use bootc_config_loader::internal::{list_request, malformed};
use serde::Deserialize;
use serde_json::{Value, json};

use super::api::params::PostParams;
use super::api::{Api, Request, collection, parse};
use crate::snapshot::{
    API_VERSION, Access, CRD_NAME, Crd, Definition, Faults, GROUP, Metadata, PLURAL, Part, Stored,
    VERSION,
};

pub fn configs() -> Request {
    collection(API_VERSION, None, PLURAL)
}

impl Api {
    /// By the very request that a pod makes.
    pub async fn configurations(&self) -> Result<Vec<Stored>, Faults> {
        #[derive(Deserialize)]
        struct List {
            items: Vec<Stored>,
        }
        let reply = self.send(Ok(list_request())).await?;
        match reply.config() {
            Ok(_) | Err(Error::Invalid { .. } | Error::Multiple { more: false, .. }) => {
                Ok(parse::<List>(&reply)?.items)
            }
            Err(error) => Err(error.diagnostics()),
        }
    }

    pub async fn definition(&self) -> Part<Option<Definition>> {
        let all = collection("apiextensions.k8s.io/v1", None, "customresourcedefinitions");
        let Some(crd) = self.get::<Value>(&all, CRD_NAME).await? else { return Ok(None) };
        let mut versions = crd["spec"]["versions"].as_array().into_iter().flatten();
        let conditions = Option::deserialize(&crd["status"]["conditions"]).map_err(malformed)?;
        Ok(Some(Definition {
            metadata: Metadata::deserialize(&crd["metadata"]).map_err(malformed)?,
            conditions: conditions.unwrap_or_default(),
            serves_our_version: versions.any(|it| it["name"] == VERSION && it["served"] == true),
            schema: Crd::new(&crd).ok(),
        }))
    }

    /// Asks what a service account may do with configurations. A review is never stored.
    pub async fn access(
        &self,
        namespace: &str,
        account: &str,
        needed: &'static [&'static str],
    ) -> Access {
        let reviews = collection("authorization.k8s.io/v1", None, "subjectaccessreviews");
        let missing = async {
            let mut missing = Vec::new();
            for verb in needed {
                let review = json!({
                    "apiVersion": "authorization.k8s.io/v1",
                    "kind": "SubjectAccessReview",
                    "spec": {
                        "user": format!("system:serviceaccount:{namespace}:{account}"),
                        "groups": ["system:serviceaccounts", format!("system:serviceaccounts:{namespace}"), "system:authenticated"],
                        "resourceAttributes": {"group": GROUP, "resource": PLURAL, "verb": verb},
                    },
                });
                let request = reviews.create(&PostParams::default(), review.to_string().into());
                if parse::<Value>(&self.send(request).await?)?["status"]["allowed"] != true {
                    missing.push(*verb);
                }
            }
            Ok(missing)
        };
        Access {
            namespace: namespace.into(),
            account: account.into(),
            needed,
            missing: missing.await,
        }
    }
}

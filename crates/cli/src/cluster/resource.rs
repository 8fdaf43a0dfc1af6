//! The CRD, and the configurations that are stored under it.

use bootc_config::Diagnostic;
use bootc_config::internal::installed::Crd;
use bootc_config::internal::resource::CRD_NAME;
use bootc_config::internal::stored::{ListFault, config_in_list, too_many};
use bootc_config_loader::Error;
use bootc_config_loader::internal::list_path;
use http::{Method, StatusCode};
use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use serde::Deserialize;
use serde_json::{Value, json};

use super::api::{Api, parse};
use crate::snapshot::Faults;

/// A configuration, valid or not.
#[derive(Clone, Deserialize)]
#[serde(try_from = "Value")]
pub struct Stored {
    pub metadata: ObjectMeta,
    /// All of it, with the fields that we do not know.
    pub json: Value,
}

impl TryFrom<Value> for Stored {
    type Error = serde_json::Error;

    fn try_from(json: Value) -> Result<Self, Self::Error> {
        Ok(Self { metadata: ObjectMeta::deserialize(&json["metadata"])?, json })
    }
}

impl Stored {
    pub fn name(&self) -> &str {
        self.metadata.name.as_deref().unwrap_or_default()
    }

    pub fn is_terminating(&self) -> bool {
        self.metadata.deletion_timestamp.is_some()
    }
}

/// The one configuration, if there is any.
pub fn at_most_one(all: &[Stored]) -> Result<Option<&Stored>, Diagnostic> {
    match all {
        [] | [_] => Ok(all.first()),
        _ => {
            Err(too_many(&all.iter().map(|object| object.name().into()).collect::<Vec<_>>(), false))
        }
    }
}

/// The schema of an installed CRD, unless it has none for our version.
pub fn schema(definition: &CustomResourceDefinition) -> Option<Crd> {
    Crd::new(&json!(definition)).ok()
}

impl Api {
    pub async fn configurations(&self) -> Result<Vec<Stored>, Faults> {
        #[derive(Deserialize)]
        struct List {
            items: Vec<Stored>,
        }
        let reply = self.send(Method::GET, &list_path(), None).await?;
        if reply.status != StatusCode::OK {
            return Err(reply.error().diagnostics());
        }
        if let Err(fault @ (ListFault::Malformed(_) | ListFault::Multiple { more: true, .. })) =
            config_in_list(&reply.body)
        {
            return Err(Error::from(fault).diagnostics());
        }
        Ok(parse::<List>(&reply)?.items)
    }

    pub async fn definition(&self) -> Result<Option<CustomResourceDefinition>, Faults> {
        self.get(&format!("/apis/apiextensions.k8s.io/v1/customresourcedefinitions/{CRD_NAME}"))
            .await
    }

    /// The installed CRD, for a command that can do without the permission to read it.
    pub async fn crd(&self) -> Result<Option<Crd>, Faults> {
        match self.definition().await {
            Err(faults) if super::api::is_forbidden(&faults) => Ok(None),
            other => Ok(other?.as_ref().and_then(schema)),
        }
    }
}

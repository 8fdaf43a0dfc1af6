//! The PolicyServer that a policy names: whether it exists, where it runs, and under which account.

use k8s_openapi::api::admissionregistration::v1::ValidatingWebhookConfiguration;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use serde::Deserialize;

use crate::cluster::api::{Api, EVERYTHING};
use crate::snapshot::Faults;

pub const KUBEWARDEN_API: &str = "/apis/policies.kubewarden.io/v1";

#[derive(Deserialize)]
struct Object {
    metadata: ObjectMeta,
    #[serde(default)]
    spec: Spec,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Spec {
    service_account_name: Option<String>,
}

pub enum Server {
    /// The cluster has no such resource, so any policy server was registered by hand.
    NotServed,
    Missing,
    RunsAs(String),
}

pub async fn read(api: &Api, name: &str) -> Result<Server, Faults> {
    let Some(all) =
        api.list::<Object>(&format!("{KUBEWARDEN_API}/policyservers"), EVERYTHING).await?
    else {
        return Ok(Server::NotServed);
    };
    let server = all.into_iter().find(|server| server.metadata.name.as_deref() == Some(name));
    let account = |server: Object| {
        server.spec.service_account_name.filter(|name| !name.is_empty()).unwrap_or("default".into())
    };
    Ok(server.map(account).map_or(Server::Missing, Server::RunsAs))
}

/// Kubewarden gives a PolicyServer's Deployment and Service one name, in its own namespace.
pub async fn namespace(api: &Api, name: &str) -> Result<Option<String>, Faults> {
    let name = format!("policy-server-{name}");
    let deployments = api
        .list::<Object>(
            "/apis/apps/v1/deployments",
            ("fieldSelector", &format!("metadata.name={name}")),
        )
        .await;
    if let Ok(Some([only])) = deployments.as_ref().map(|found| found.as_deref()) {
        return Ok(only.metadata.namespace.clone());
    }
    let path = "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations";
    let configurations = api.list::<ValidatingWebhookConfiguration>(path, EVERYTHING).await?;
    let webhooks = configurations
        .into_iter()
        .flatten()
        .flat_map(|configuration| configuration.webhooks)
        .flatten();
    let service = webhooks
        .filter_map(|webhook| webhook.client_config.service)
        .find(|service| service.name == name);
    service.map_or(deployments.map(|_| None), |service| Ok(Some(service.namespace)))
}

//! Requests to the API server, each with a deadline.

use std::time::Duration;

use bootc_config::{Code, Diagnostic};
use bootc_config_loader::internal::{Chosen, Connection, malformed};
pub use bootc_config_loader::internal::{Reply, Target};
use bootc_config_loader::kube::core::request;
pub use bootc_config_loader::kube::core::{Request, params};
use http::StatusCode;
use params::{GetParams, ListParams};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::snapshot::{Faults, Part};

/// Keeps a page of large pods within the bound on a reply.
const PAGE: u32 = 250;

/// What kube's [`Request`] builds.
pub type Built = Result<http::Request<Vec<u8>>, request::Error>;

#[derive(Deserialize)]
struct Page<T> {
    #[serde(default)]
    metadata: PageMetadata,
    items: Vec<T>,
}

#[derive(Default, Deserialize)]
struct PageMetadata {
    #[serde(default, rename = "continue")]
    next: String,
}

/// The objects of one resource. The group of pods and nodes is `v1`.
pub fn collection(api_version: &str, namespace: Option<&str>, plural: &str) -> Request {
    let root = if api_version == "v1" { "api" } else { "apis" };
    let scope = namespace.map(|name| format!("/namespaces/{name}")).unwrap_or_default();
    Request::new(format!("/{root}/{api_version}{scope}/{plural}"))
}

#[derive(Clone)]
pub struct Api {
    connection: Connection,
    timeout: Duration,
}

impl Api {
    /// A login in a browser takes as long as it takes, so `timeout` does not cover this.
    pub async fn connect(target: &Target, timeout: Duration) -> Result<Self, Faults> {
        let connect = async { Chosen::from(target).await?.connect(Some(timeout)).await };
        Ok(Self { connection: connect.await.map_err(|error| error.diagnostics())?, timeout })
    }

    /// The same connection, with at least this much time for each request.
    pub fn allowing(&self, timeout: Duration) -> Self {
        Self { timeout: self.timeout.max(timeout), ..self.clone() }
    }

    /// The reply, whatever its status.
    pub async fn send(&self, request: Built) -> Result<Reply, Faults> {
        let request = request.map_err(malformed)?;
        self.connection.send(request, self.timeout).await.map_err(|error| error.diagnostics())
    }

    /// What `keep` makes of each object, a page at a time, unless the resource is not served.
    pub async fn list<T: DeserializeOwned, U>(
        &self,
        collection: &Request,
        filter: ListParams,
        mut keep: impl FnMut(T) -> Option<U>,
    ) -> Part<Option<Vec<U>>> {
        let (mut params, mut kept) = (filter.limit(PAGE), Vec::new());
        while let Some(page) = self.found::<Page<T>>(collection.list(&params)).await? {
            kept.extend(page.items.into_iter().filter_map(&mut keep));
            let next = page.metadata.next;
            if next.is_empty() {
                return Ok(Some(kept));
            }
            if params.continue_token.replace(next.clone()) == Some(next) {
                break;
            }
        }
        match params.continue_token {
            None => Ok(None),
            Some(_) => Err(malformed("the server gave no next page of a list").into()),
        }
    }

    /// Likewise, for a resource that every API server has.
    pub async fn list_builtin<T: DeserializeOwned, U>(
        &self,
        collection: &Request,
        filter: ListParams,
        keep: impl FnMut(T) -> Option<U>,
    ) -> Part<Vec<U>> {
        let absent = || malformed(format!("{} is not served", collection.url_path)).into();
        self.list(collection, filter, keep).await?.ok_or_else(absent)
    }

    /// The object called `name`, unless there is none.
    pub async fn get<T: DeserializeOwned>(
        &self,
        collection: &Request,
        name: &str,
    ) -> Part<Option<T>> {
        self.found(collection.get(name, &GetParams::default())).await
    }

    async fn found<T: DeserializeOwned>(&self, request: Built) -> Part<Option<T>> {
        let reply = self.send(request).await?;
        let is_absent = reply.status == StatusCode::NOT_FOUND && !reply.is_page();
        Ok(if is_absent { None } else { Some(parse(&reply)?) })
    }
}

/// The body of a successful reply.
pub fn parse<T: DeserializeOwned>(reply: &Reply) -> Result<T, Faults> {
    serde_json::from_slice(body(reply)?).map_err(malformed)
}

pub fn body(reply: &Reply) -> Result<&[u8], Faults> {
    if reply.status == StatusCode::FORBIDDEN && !reply.is_page() {
        let fault = Diagnostic::error(Code::Forbidden, reply.message());
        return Err(vec![fault.help("use an account that has this permission")]);
    }
    if reply.status.is_success() { Ok(&reply.body) } else { Err(reply.error().diagnostics()) }
}

/// Whether admission control refused the request, as opposed to RBAC or the schema.
pub fn is_denial(reply: &Reply) -> bool {
    let message = reply.message();
    !reply.status.is_success()
        && ["denied the request", "denied request"].iter().any(|mark| message.contains(mark))
}

/// Whether the server refused the request because a webhook gave no answer.
pub fn webhook_failed(reply: &Reply) -> bool {
    reply.message().contains("failed calling webhook")
}

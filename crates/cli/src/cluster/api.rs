//! The cluster's flags, and requests that each have a deadline.

use std::path::PathBuf;
use std::time::Duration;

use bootc_config::internal::flags::parse_duration;
use bootc_config::internal::stored::ListFault;
use bootc_config::internal::text::{escape, is_subdomain};
use bootc_config::{Code, Diagnostic};
use bootc_config_loader::Error;
use bootc_config_loader::internal::{Chosen, Connection, Reply, Target};
use http::{Method, StatusCode};
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::print::shell::word;
use crate::snapshot::Faults;

/// Keeps a page of large pods within the bound on a reply.
const PAGE: &str = "250";

/// An entry of a custom resource's `status.conditions`. Unlike Kubernetes' own type, it may lack any key.
#[derive(Default, serde::Deserialize)]
#[serde(default)]
pub struct Condition {
    #[serde(rename = "type")]
    pub type_: String,
    pub status: String,
    pub reason: String,
    pub message: String,
}

/// A query parameter that narrows a list.
pub type Filter<'a> = (&'static str, &'a str);
pub const EVERYTHING: Filter<'_> = ("labelSelector", "");

#[derive(serde::Deserialize)]
struct Page<T> {
    #[serde(default)]
    metadata: PageMetadata,
    items: Vec<T>,
}

#[derive(Default, serde::Deserialize)]
struct PageMetadata {
    #[serde(default, rename = "continue")]
    next: String,
}

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Cluster")]
pub struct ClusterArgs {
    /// The kubeconfig, in place of KUBECONFIG, ~/.kube/config or the pod's own account
    #[arg(long, value_name = "FILE")]
    pub kubeconfig: Option<PathBuf>,
    /// The kubeconfig's context
    #[arg(long, value_name = "NAME")]
    pub context: Option<String>,
    /// The time allowed for each request; in exec and resolve, for the whole load with its retries
    #[arg(long, value_name = "DURATION", default_value = "10s", value_parser = duration)]
    pub timeout: Duration,
}

pub fn duration(text: &str) -> Result<Duration, &'static str> {
    let nanos =
        parse_duration(text).and_then(|nanos| u64::try_from(nanos).ok()).filter(|nanos| *nanos > 0);
    nanos
        .map(Duration::from_nanos)
        .ok_or("write a time above zero with a unit, such as 10s or 1m30s")
}

/// For flags whose value goes into a URL or a printed command.
pub fn name(text: &str) -> Result<String, &'static str> {
    if is_subdomain(text) { Ok(text.into()) } else { Err("not a valid Kubernetes name") }
}

impl ClusterArgs {
    /// `program`, with the flags that aim it at the same cluster.
    pub fn command(&self, program: &str) -> String {
        let kubeconfig = self.kubeconfig.iter().map(|path| format!(" --kubeconfig {}", word(path)));
        let context = self.context.iter().map(|name| format!(" --context {}", word(name)));
        std::iter::once(program.into()).chain(kubeconfig).chain(context).collect()
    }

    pub async fn connect(&self) -> Result<Api, Faults> {
        let target = Target { kubeconfig: self.kubeconfig.clone(), context: self.context.clone() };
        // A login in a browser takes as long as it takes, so the timeout does not cover this.
        let connect = async { Chosen::from(&target).await?.connect(Some(self.timeout)).await };
        let connection = connect.await.map_err(|error| error.diagnostics())?;
        Ok(Api { connection, timeout: self.timeout })
    }
}

#[derive(Clone)]
pub struct Api {
    connection: Connection,
    timeout: Duration,
}

impl Api {
    /// The same connection, with at least this much time for each request.
    pub fn allowing(&self, timeout: Duration) -> Self {
        Self { timeout: self.timeout.max(timeout), ..self.clone() }
    }

    /// The reply, whatever its status.
    pub async fn send(
        &self,
        method: Method,
        path: &str,
        body: Option<&Value>,
    ) -> Result<Reply, Faults> {
        self.connection
            .send(method, path, body, self.timeout)
            .await
            .map_err(|error| error.diagnostics())
    }

    /// Gives `take` each object of a list, a page at a time. False means that the resource is not served.
    pub async fn each<T: DeserializeOwned>(
        &self,
        path: &str,
        filter: Filter<'_>,
        mut take: impl FnMut(T),
    ) -> Result<bool, Faults> {
        let mut token = String::new();
        loop {
            let pairs = [("limit", PAGE), filter, ("continue", &token)];
            let pairs = pairs.into_iter().filter(|(_, value)| !value.is_empty());
            let query =
                form_urlencoded::Serializer::new(String::new()).extend_pairs(pairs).finish();
            let page = self.get::<Page<T>>(&format!("{path}?{query}")).await?;
            let next = page.map(|page| {
                page.items.into_iter().for_each(&mut take);
                page.metadata.next
            });
            match next {
                None if token.is_empty() => return Ok(false),
                Some(next) if next.is_empty() => return Ok(true),
                Some(next) if next != token => token = next,
                _ => {
                    return Err(vec![Diagnostic::error(
                        Code::MalformedReply,
                        "the server gave no next page of a list",
                    )]);
                }
            }
        }
    }

    /// Every object of a list, unless the resource is not served.
    pub async fn list<T: DeserializeOwned>(
        &self,
        path: &str,
        filter: Filter<'_>,
    ) -> Result<Option<Vec<T>>, Faults> {
        let mut all = Vec::new();
        Ok(self.each(path, filter, |object| all.push(object)).await?.then_some(all))
    }

    /// The object at `path`, unless there is none.
    pub async fn get<T: DeserializeOwned>(&self, path: &str) -> Result<Option<T>, Faults> {
        let reply = self.send(Method::GET, path, None).await?;
        if reply.status == StatusCode::NOT_FOUND && !reply.is_page() {
            Ok(None)
        } else {
            parse(&reply).map(Some)
        }
    }
}

/// The body of a successful reply.
pub fn parse<T: DeserializeOwned>(reply: &Reply) -> Result<T, Faults> {
    if reply.status == StatusCode::FORBIDDEN && !reply.is_page() {
        return Err(vec![
            Diagnostic::error(Code::Forbidden, reply.message())
                .help("use an account that has this permission"),
        ]);
    }
    if !reply.status.is_success() {
        return Err(reply.error().diagnostics());
    }
    serde_json::from_slice(&reply.body).map_err(malformed)
}

pub fn malformed(error: serde_json::Error) -> Faults {
    let fault = Diagnostic::error(Code::MalformedReply, escape(&error.to_string(), 200));
    Error::from(ListFault::Malformed(fault)).diagnostics()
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

pub fn is_forbidden(faults: &[Diagnostic]) -> bool {
    faults.iter().any(|fault| fault.code == Code::Forbidden)
}

/// A name as one segment of a URL.
pub fn segment(name: &str) -> String {
    form_urlencoded::byte_serialize(name.as_bytes()).collect()
}

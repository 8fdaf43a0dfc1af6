//! The cluster's flags, and requests that each have a deadline.

use std::path::PathBuf;
use std::time::Duration;

use bootc_config::internal::{ListFault, config_in_list, escape, is_subdomain, parse_duration};
use bootc_config::{Code, Diagnostic};
use bootc_config_loader::internal::{Reply, Target, collection, send, within};
use bootc_config_loader::{Error, Loader, kube};
use http::{Method, StatusCode};
use serde::de::DeserializeOwned;
use serde_json::Value;

pub type Faults = Vec<Diagnostic>;

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Cluster")]
pub struct ClusterArgs {
    /// The kubeconfig, in place of KUBECONFIG, ~/.kube/config or the pod's own account
    #[arg(long, value_name = "FILE")]
    pub kubeconfig: Option<PathBuf>,
    /// The kubeconfig's context
    #[arg(long, value_name = "NAME")]
    pub context: Option<String>,
    /// The time allowed for each request
    #[arg(long, value_name = "DURATION", default_value = "10s", value_parser = duration)]
    pub timeout: Duration,
}

fn duration(text: &str) -> Result<Duration, &'static str> {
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

/// `text` as one word of a shell command.
pub fn word(text: &str) -> String {
    let text = escape(text, usize::MAX);
    shlex::try_quote(&text).map_or_else(|_| "''".into(), Into::into)
}

impl ClusterArgs {
    pub fn loader(&self, file: Option<PathBuf>) -> Loader {
        let mut loader = Loader::new().deadline(self.timeout);
        if let Some(path) = &self.kubeconfig {
            loader = loader.kubeconfig(path);
        }
        if let Some(name) = &self.context {
            loader = loader.context(name);
        }
        match file {
            Some(path) if *path == *crate::input::STDIN => loader.file("/dev/stdin"),
            Some(path) => loader.file(path),
            None => loader,
        }
    }

    /// `program`, with the flags that aim it at the same cluster.
    pub fn command(&self, program: &str) -> String {
        let kubeconfig = self
            .kubeconfig
            .iter()
            .map(|path| format!(" --kubeconfig {}", word(&path.to_string_lossy())));
        let context = self.context.iter().map(|name| format!(" --context {}", word(name)));
        std::iter::once(program.into()).chain(kubeconfig).chain(context).collect()
    }

    pub async fn connect(&self) -> Result<Api, Faults> {
        let target = Target { kubeconfig: self.kubeconfig.clone(), context: self.context.clone() };
        let client =
            within(self.timeout, target.connect()).await.map_err(|error| error.diagnostics())?;
        Ok(Api { client, timeout: self.timeout })
    }
}

pub struct Api {
    client: kube::Client,
    timeout: Duration,
}

impl Api {
    /// The reply, whatever its status.
    pub async fn send(
        &self,
        method: Method,
        path: &str,
        body: Option<&Value>,
    ) -> Result<Reply, Faults> {
        within(self.timeout, send(&self.client, method, path, body))
            .await
            .map_err(|error| error.diagnostics())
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

    /// Every stored configuration, valid or not.
    pub async fn configurations(&self) -> Result<Vec<Value>, Faults> {
        let reply = self.send(Method::GET, &collection(), None).await?;
        if reply.status != StatusCode::OK {
            return Err(reply.error().diagnostics());
        }
        if let Err(fault @ ListFault::Malformed(_)) = config_in_list(&reply.body) {
            return Err(Error::from(fault).diagnostics());
        }
        Ok(elements(&parse::<Value>(&reply)?["items"]).to_vec())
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
    serde_json::from_slice(&reply.body).map_err(|error| {
        let fault = Diagnostic::error(Code::MalformedReply, escape(&error.to_string(), 200));
        Error::from(ListFault::Malformed(fault)).diagnostics()
    })
}

/// Whether admission control refused the request, as opposed to RBAC or the schema.
pub fn is_denial(reply: &Reply) -> bool {
    let message = reply.message();
    !reply.status.is_success()
        && ["denied the request", "denied request"].iter().any(|mark| message.contains(mark))
}

pub fn elements(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

pub fn name_of(object: &Value) -> &str {
    object["metadata"]["name"].as_str().unwrap_or_default()
}

pub fn is_terminating(object: &Value) -> bool {
    object["metadata"]["deletionTimestamp"].is_string()
}

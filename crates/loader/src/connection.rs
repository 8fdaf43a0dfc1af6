//! Finds a cluster, and makes single requests with bounded replies.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::Duration;

use bootc_config::internal::{API_VERSION, MAX_INPUT_BYTES, MAX_LIST_BYTES, PLURAL, escape};
use http::header::{ACCEPT, CONTENT_TYPE, RETRY_AFTER, USER_AGENT};
use http::{HeaderMap, Method, Request, StatusCode};
use http_body_util::{BodyExt, LengthLimitError, Limited};
use hyper_util::client::legacy::{self, connect::HttpConnector};
use hyper_util::rt::TokioExecutor;
use kube::client::ConfigExt;
use kube::config::{KubeConfigOptions, Kubeconfig};
use kube::{Client, Config};
use rustls::crypto::{CryptoProvider, ring};
use serde_json::Value;
use tower::ServiceBuilder;

use crate::error::{Cause, Error};

/// The path of the configurations in the API.
pub fn collection() -> String {
    format!("/apis/{API_VERSION}/{PLURAL}")
}

/// kubectl's ways to choose a cluster.
#[derive(Clone, Debug, Default)]
pub struct Target {
    /// `--kubeconfig`.
    pub kubeconfig: Option<PathBuf>,
    /// `--context`.
    pub context: Option<String>,
}

impl Target {
    /// A client that never retries. It has made no request yet.
    pub async fn connect(&self) -> Result<Client, Error> {
        let (target, runtime) = (self.clone(), tokio::runtime::Handle::current());
        // kube runs a credential plugin synchronously while it builds a client.
        blocking(move || {
            runtime.block_on(target.client()).map_err(|source| Error::NoCluster { source })
        })
        .await
    }

    // rustls would have us use aws-lc for post-quantum key exchange. ring is kube's own default.
    #[allow(deprecated)]
    async fn client(self) -> Result<Client, Cause> {
        // kube panics if two providers are compiled in and neither is the default.
        if CryptoProvider::get_default().is_none() {
            // This fails only if another thread has just installed one, which serves as well.
            let _ = ring::default_provider().install_default();
        }
        let mut config = self.config().await?;
        config.default_retry = false;
        if config.proxy_url.is_some() {
            return Ok(Client::try_from(config)?);
        }
        // kube's own connector leaves Nagle's algorithm on, which holds the first request for 40 ms.
        let mut tcp = HttpConnector::new();
        tcp.enforce_http(false);
        tcp.set_nodelay(true);
        let tls = config.rustls_https_connector_with_connector(tcp)?;
        let service = ServiceBuilder::new()
            .layer(config.base_uri_layer())
            .option_layer(config.auth_layer()?)
            .layer(config.extra_headers_layer()?)
            .map_err(Cause::from)
            .service(legacy::Client::builder(TokioExecutor::new()).build(tls));
        Ok(Client::new(service, config.default_namespace))
    }

    /// `Config::infer` would pass over a broken kubeconfig, and quietly use another cluster.
    async fn config(self) -> Result<Config, Cause> {
        let named = std::env::var_os("KUBECONFIG").is_some_and(|paths| !paths.is_empty());
        let at_home = std::env::home_dir().is_some_and(|home| home.join(".kube/config").exists());
        let kubeconfig = match &self.kubeconfig {
            Some(path) => Kubeconfig::read_from(path)?,
            None if named || at_home || self.context.is_some() => Kubeconfig::read()?,
            None => {
                return Ok(Config::incluster().map_err(|error| {
                    format!("there is no kubeconfig, and this is no pod: {error}")
                })?);
            }
        };
        let options = KubeConfigOptions { context: self.context, ..Default::default() };
        Ok(Config::from_custom_kubeconfig(kubeconfig, &options).await?)
    }
}

/// The result of `work`, if it comes in time.
pub async fn within<T>(
    deadline: Duration,
    work: impl Future<Output = Result<T, Error>>,
) -> Result<T, Error> {
    tokio::time::timeout(deadline, work).await.map_err(|_| Error::TimedOut { deadline })?
}

/// Runs `work` where a deadline can abandon it. Tokio's own pool would wait for it at shutdown.
pub(crate) async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, Error> + Send + 'static,
) -> Result<T, Error> {
    let (sender, receiver) = tokio::sync::oneshot::channel();
    // Sending fails only once the deadline has passed, when nobody wants the result.
    let thread = std::thread::Builder::new().spawn(move || drop(sender.send(work())));
    thread.map_err(|error| Error::NoCluster { source: error.into() })?;
    receiver.await.map_err(|error| Error::NoCluster { source: error.into() })?
}

/// Reads a file, up to one byte more than the core accepts.
pub fn read_file(path: &Path) -> Result<Vec<u8>, Error> {
    File::open(path)
        .and_then(read_bounded)
        .map_err(|source| Error::File { path: path.into(), source })
}

/// Reads up to one byte more than the core accepts, so that endless input ends in `too-large`.
pub fn read_bounded(input: impl Read) -> io::Result<Vec<u8>> {
    let mut contents = Vec::new();
    input.take(MAX_INPUT_BYTES as u64 + 1).read_to_end(&mut contents)?;
    Ok(contents)
}

/// A whole reply, of any status.
#[derive(Debug)]
pub struct Reply {
    /// The HTTP status.
    pub status: StatusCode,
    /// The headers.
    pub headers: HeaderMap,
    /// The body.
    pub body: Vec<u8>,
}

/// Makes one request. The caller sets the deadline.
pub async fn send(
    client: &Client,
    method: Method,
    path: &str,
    body: Option<&Value>,
) -> Result<Reply, Error> {
    let unreachable = |source: Cause| Error::Unreachable { source };
    let request = Request::builder()
        .method(method)
        .uri(path)
        .header(ACCEPT, "application/json")
        .header(CONTENT_TYPE, "application/json")
        .header(USER_AGENT, concat!("bootc-config/", env!("CARGO_PKG_VERSION")))
        .body(body.map(Value::to_string).unwrap_or_default().into_bytes().into())
        .map_err(|error| unreachable(error.into()))?;
    let (head, body) =
        client.send(request).await.map_err(|error| unreachable(error.into()))?.into_parts();
    match Limited::new(body, MAX_LIST_BYTES).collect().await {
        Ok(body) => {
            Ok(Reply { status: head.status, headers: head.headers, body: body.to_bytes().into() })
        }
        Err(error) if error.is::<LengthLimitError>() => Err(Error::TooLarge),
        Err(error) => Err(unreachable(error)),
    }
}

impl Reply {
    /// The `message` of the API server's Status, or else the body, made safe to print.
    pub fn message(&self) -> String {
        match serde_json::from_slice::<Value>(&self.body) {
            // Room for a policy's whole denial.
            Ok(ref status) if let Some(message) = status["message"].as_str() => {
                escape(message, 8192)
            }
            _ if self.is_page() => "an HTML page, probably from a proxy".into(),
            _ => escape(String::from_utf8_lossy(&self.body).trim(), 200),
        }
    }

    /// The error that this reply to a LIST of configurations stands for.
    pub fn error(&self) -> Error {
        let (status, message) = (self.status.as_u16(), self.message());
        match status {
            429 | 500.. => Error::Unavailable { status, message },
            // A proxy's 403 or 404 says nothing about RBAC or the CRD.
            401 if !self.is_page() => Error::Unauthenticated,
            403 if !self.is_page() => Error::Forbidden { message },
            404 if !self.is_page() => Error::CrdMissing,
            _ => Error::Malformed { reason: format!("status {status}: {message}") },
        }
    }

    /// Whether the body is HTML, which no API server sends.
    pub fn is_page(&self) -> bool {
        self.body.trim_ascii_start().starts_with(b"<")
    }

    pub(crate) fn retry_after(&self) -> Duration {
        let seconds =
            self.headers.get(RETRY_AFTER).and_then(|value| value.to_str().ok()?.parse().ok());
        Duration::from_secs(seconds.unwrap_or(0))
    }
}

//! kube's client, with bounded replies and bounded waits.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use bootc_config::internal::resource::{API_VERSION, PLURAL};
use bootc_config::internal::stored::MAX_LIST_BYTES;
use http::header::{ACCEPT, CONTENT_TYPE, USER_AGENT};
use http::{HeaderValue, Request, StatusCode};
use http_body_util::BodyExt;
use hyper_util::client::legacy::connect::capture_connection;
use kube::client::Body;
use kube::{Client, Config};
use rustls::crypto::{CryptoProvider, ring};
use tokio::time::{Instant, sleep};

use crate::error::Error;
use crate::refusal;
use crate::reply::Reply;
use crate::target::Target;

/// client-go's bound on the repeats of a request that the server put off.
const MAX_POSTPONEMENTS: u32 = 10;
const JSON: &str = "application/json";

/// The LIST of configurations. With a `limit`, the server answers even while its cache is being
/// rebuilt after a change of the CRD.
pub fn list_request() -> Request<Vec<u8>> {
    let request = Request::get(format!("/apis/{API_VERSION}/{PLURAL}?limit=500"));
    request.body(Vec::new()).expect("the path is a valid constant")
}

/// A cluster that is chosen, with no credential fetched yet.
pub struct Chosen {
    config: Config,
    files: Arc<[PathBuf]>,
}

impl Chosen {
    /// Reads the kubeconfig, or else the pod's own files.
    pub async fn from(target: &Target) -> Result<Self, Error> {
        let (target, runtime) = (target.clone(), tokio::runtime::Handle::current());
        let files: Arc<[PathBuf]> = target.files().into();
        let read = files.clone();
        let config = blocking(move || runtime.block_on(target.config(&read))).await;
        let config = config.unwrap_or_else(|| Err(refusal::crashed(&files)));
        Ok(Self {
            config: config.map_err(|refusal| Error::NoCluster { source: refusal.into() })?,
            files,
        })
    }

    /// The program that `connect` runs for a credential, if there is one.
    pub(crate) fn plugin(&self) -> Option<String> {
        self.config.auth_info.exec.as_ref()?.command.clone()
    }

    /// Runs any credential plugin, for as long as that takes. No request is made yet. Each later
    /// attempt to connect gets `connect_timeout`, or else kube's default.
    // rustls would have us use aws-lc for post-quantum key exchange. ring is kube's own default.
    #[allow(deprecated)]
    pub async fn connect(self, connect_timeout: Option<Duration>) -> Result<Connection, Error> {
        let (Self { mut config, files }, runtime) = (self, tokio::runtime::Handle::current());
        // kube panics if two providers are compiled in and neither is the default.
        if CryptoProvider::get_default().is_none() {
            // This fails only if another thread has just installed one, which serves as well.
            let _ = ring::default_provider().install_default();
        }
        config.default_retry = false;
        config.connect_timeout = connect_timeout.or(config.connect_timeout);
        let built = blocking(move || runtime.block_on(async { Client::try_from(config) })).await;
        let refusal = match built {
            Some(Ok(client)) => return Ok(Connection { client, files, connect_timeout }),
            Some(Err(error)) => refusal::client(&error, &files),
            None => refusal::crashed(&files),
        };
        Err(Error::NoCluster { source: refusal.into() })
    }
}

/// Runs `work` where a deadline can abandon it; Tokio's own pool would wait for it at shutdown.
/// It gives nothing if the thread could not start, or panicked.
pub(crate) async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> Option<T> {
    let (sender, receiver) = tokio::sync::oneshot::channel();
    // Sending fails only once the deadline has passed, when nobody wants the result.
    std::thread::Builder::new().spawn(move || drop(sender.send(work()))).ok()?;
    receiver.await.ok()
}

/// A client, and the files that it came from.
#[derive(Clone)]
pub struct Connection {
    client: Client,
    files: Arc<[PathBuf]>,
    connect_timeout: Option<Duration>,
}

impl From<Client> for Connection {
    fn from(client: Client) -> Self {
        Self { client, files: [].into(), connect_timeout: None }
    }
}

impl Connection {
    /// Makes a request, and repeats it for as long as the server asks and `allowed` permits.
    ///
    /// The time counts from when there is a connection, since kube may first renew a token by
    /// running a login plugin again.
    pub async fn send(
        &self,
        mut request: Request<Vec<u8>>,
        allowed: Duration,
    ) -> Result<Reply, Error> {
        let agent = concat!("bootc-config/", env!("CARGO_PKG_VERSION"));
        for (name, value) in [(ACCEPT, JSON), (CONTENT_TYPE, JSON), (USER_AGENT, agent)] {
            request.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
        }
        let (mut left, mut postponements) = (allowed, 0);
        loop {
            let mut request = request.clone().map(Body::from);
            let mut connection = capture_connection(&mut request);
            let mut connected = Instant::now();
            let expiry = async {
                drop(connection.wait_for_connection_metadata().await);
                connected = Instant::now();
                sleep(left).await;
            };
            let reply = tokio::select! {
                biased;
                () = expiry => return Err(Error::TimedOut { deadline: allowed, plugin: None }),
                reply = self.exchange(request) => reply?,
            };
            left = left.saturating_sub(connected.elapsed());
            let asked =
                reply.retry_after().filter(|_| reply.status == StatusCode::TOO_MANY_REQUESTS);
            match asked {
                Some(pause) if pause < left && postponements < MAX_POSTPONEMENTS => {
                    sleep(pause).await;
                    (left, postponements) = (left - pause, postponements + 1);
                }
                _ => return Ok(reply),
            }
        }
    }

    async fn exchange(&self, request: Request<Body>) -> Result<Reply, Error> {
        let unreachable = |error: kube::Error| match (
            refusal::known(&error, &self.files),
            self.connect_timeout,
        ) {
            (Some(refusal), _) => Error::Unreachable { source: refusal.into() },
            (None, Some(deadline)) if is_timeout(&error) => {
                Error::TimedOut { deadline, plugin: None }
            }
            (None, _) => Error::Unreachable { source: error.into() },
        };
        let (head, mut frames) = self.client.send(request).await.map_err(unreachable)?.into_parts();
        let mut body = Vec::new();
        while let Some(frame) = frames.frame().await {
            body.extend_from_slice(&frame.map_err(unreachable)?.into_data().unwrap_or_default());
            if body.len() > MAX_LIST_BYTES {
                return Err(Error::TooLarge);
            }
        }
        Ok(Reply { status: head.status, headers: head.headers, body })
    }
}

fn is_timeout(error: &(dyn std::error::Error + 'static)) -> bool {
    error
        .downcast_ref::<std::io::Error>()
        .is_some_and(|error| error.kind() == std::io::ErrorKind::TimedOut)
        || error.source().is_some_and(is_timeout)
}

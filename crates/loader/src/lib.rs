//! Loads a cluster's `BootcOperatorConfig` when a workload starts.
//!
//! ```no_run
//! #[tokio::main(flavor = "current_thread")]
//! async fn main() -> Result<(), Box<dyn std::error::Error>> {
//!     let loaded = bootc_config_loader::Loader::new().flags(std::env::args().skip(1)).load().await?;
//!     println!("polling every {:?}", loaded.daemon.bootc_poll_interval);
//!     Ok(())
//! }
//! ```
//!
//! [`Loader::load`] makes one uncached LIST, so the workload's account needs only the `list` verb.
//! With no configuration it gives the defaults. An [`Error`] never does: a workload that cannot
//! learn its settings should exit, and be restarted.
//!
//! If the process has no default rustls provider when the loader builds a client, ring becomes
//! the default. To use another, install it first.

mod connection;
mod error;
mod file;
mod refusal;
mod reply;
mod target;

use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use bootc_config::internal::files::config_in_file;
use bootc_config::internal::flags::{Flags, resolve};
use bootc_config::internal::stored::Config;
pub use bootc_config::{
    Code, ControllerSettings, DaemonSettings, Diagnostic, Location, Origin, Resolved, Setting,
    Severity, Source, Value,
};
pub use error::Error;
/// The version of kube that [`Loader::client`] takes. See the [examples](Loader#examples).
pub use kube;
use tokio::time::{Instant, sleep, timeout};

use connection::{Chosen, Connection, blocking, list_request};
use target::Target;

/// What this project's command line shares. It may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use crate::connection::{Chosen, Connection, list_request};
    pub use crate::file::{read_bounded, read_file};
    pub use crate::reply::Reply;
    pub use crate::target::Target;

    /// The fault of a reply that is not what an API server sends.
    pub fn malformed(cause: impl std::fmt::Display) -> Vec<crate::Diagnostic> {
        let reason = bootc_config::internal::text::escape(&cause.to_string(), 200);
        crate::Error::Malformed { reason }.diagnostics()
    }

    /// Has `loader` tell `report` of each failure that it will retry, and of the pause before that.
    pub fn reporting(
        loader: crate::Loader,
        report: fn(&crate::Error, std::time::Duration),
    ) -> crate::Loader {
        crate::Loader { on_retry: report, ..loader }
    }
}

const DEFAULT_DEADLINE: Duration = Duration::from_secs(10);
const FIRST_PAUSE: Duration = Duration::from_millis(200);
const LONGEST_PAUSE: Duration = Duration::from_secs(5);
/// An API server that is starting answers 403 for a moment, even to an account that is allowed.
const FORBIDDEN_GRACE: Duration = Duration::from_secs(8);

/// Says where and how to load.
///
/// # Examples
///
/// A file in place of the cluster, with a flag over it:
///
/// ```
/// # #[tokio::main(flavor = "current_thread")]
/// # async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// # let file = tempfile::NamedTempFile::new()?;
/// use bootc_config_loader::Loader;
///
/// std::fs::write(&file, "apiVersion: v1\nkind: List\nitems: []\n")?;
/// let loader = Loader::new().file(file.path()).flags(["--bootc-poll-interval", "1m"]);
/// assert_eq!(loader.load().await?.daemon.bootc_poll_interval.as_secs(), 60);
/// # Ok(())
/// # }
/// ```
///
/// Another cluster, with time to wait for it:
///
/// ```
/// # #[tokio::main(flavor = "current_thread")]
/// # async fn main() {
/// use bootc_config_loader::{Error, Loader};
///
/// let loader = Loader::new().kubeconfig("missing.yaml").context("lab");
/// let result = loader.retries(30).deadline(std::time::Duration::from_secs(120)).load().await;
/// assert!(matches!(result, Err(Error::NoCluster { .. })));
/// # }
/// ```
///
/// The caller's own client:
///
/// ```
/// use bootc_config_loader::{Error, Loader, Resolved, kube};
///
/// async fn settings(client: kube::Client) -> Result<Resolved, Error> {
///     Loader::new().client(client).load().await
/// }
/// ```
#[derive(Clone)]
#[must_use]
pub struct Loader {
    target: Target,
    client: Option<kube::Client>,
    file: Option<PathBuf>,
    flags: Vec<String>,
    deadline: Duration,
    retries: u32,
    on_retry: fn(&Error, Duration),
}

impl Default for Loader {
    fn default() -> Self {
        Self::new()
    }
}

/// Leaves out the flags, which may hold the workload's secrets.
impl fmt::Debug for Loader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Loader")
            .field("target", &self.target)
            .field("file", &self.file)
            .field("deadline", &self.deadline)
            .field("retries", &self.retries)
            .finish_non_exhaustive()
    }
}

impl Loader {
    /// Finds the cluster as kubectl does: `KUBECONFIG`, then `~/.kube/config`, then the pod's own.
    ///
    /// See the [examples](Loader#examples).
    pub fn new() -> Self {
        Self {
            target: Target::default(),
            client: None,
            file: None,
            flags: Vec::new(),
            deadline: DEFAULT_DEADLINE,
            retries: 0,
            on_retry: |error, pause| tracing::warn!(?pause, "will try again: {error}"),
        }
    }

    /// The workload's arguments, without its name. Ours are read as Go reads them, and beat the
    /// resource. All others are skipped.
    ///
    /// See the [examples](Loader#examples).
    pub fn flags(self, args: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { flags: args.into_iter().map(Into::into).collect(), ..self }
    }

    /// The time allowed for everything: credentials, connecting, the whole reply and any retries.
    /// It is 10 s by default.
    ///
    /// See the [examples](Loader#examples).
    pub fn deadline(self, deadline: Duration) -> Self {
        Self { deadline, ..self }
    }

    /// How often to try again, with backoff, after a failed connection, a 429 or a 5xx, and during
    /// the first 8 s of a 403, which an API server gives while it starts. By default the request is
    /// repeated only when the server asks for that, by a 429 with `Retry-After`.
    ///
    /// See the [examples](Loader#examples).
    pub fn retries(self, retries: u32) -> Self {
        Self { retries, ..self }
    }

    /// Uses this kubeconfig in place of `KUBECONFIG`.
    ///
    /// See the [examples](Loader#examples).
    pub fn kubeconfig(mut self, path: impl Into<PathBuf>) -> Self {
        self.target.kubeconfig = Some(path.into());
        self
    }

    /// Uses this context of the kubeconfig in place of the current one.
    ///
    /// See the [examples](Loader#examples).
    pub fn context(mut self, name: impl Into<String>) -> Self {
        self.target.context = Some(name.into());
        self
    }

    /// Uses the caller's client. kube's clients retry by themselves unless they are built with
    /// [`kube::Config::default_retry`] off; the deadline holds either way.
    ///
    /// See the [examples](Loader#examples).
    pub fn client(self, client: kube::Client) -> Self {
        Self { client: Some(client), ..self }
    }

    /// Reads a YAML or JSON file in place of the cluster. One that holds no document is an error.
    ///
    /// See the [examples](Loader#examples).
    pub fn file(self, path: impl Into<PathBuf>) -> Self {
        Self { file: Some(path.into()), ..self }
    }

    /// Loads the settings, and logs them with `tracing`. It needs a Tokio runtime with I/O and time.
    ///
    /// See the [examples](Loader#examples).
    pub async fn load(&self) -> Result<Resolved, Error> {
        let flags = Flags::read(&self.flags).checked().map_err(|faults| Error::Flags { faults })?;
        let mut plugin = None;
        let config = timeout(self.deadline, self.config(&mut plugin)).await;
        let config = config.map_err(|_| Error::TimedOut { deadline: self.deadline, plugin })??;
        let resolved = resolve(config.as_ref(), &flags);
        for warning in &resolved.diagnostics {
            tracing::warn!("{warning}");
        }
        for setting in &resolved.settings {
            tracing::info!(setting = setting.name, value = %setting.value, source = %setting.source, "loaded");
        }
        Ok(resolved)
    }

    /// `plugin` names the credential plugin for as long as that runs.
    async fn config(&self, plugin: &mut Option<String>) -> Result<Option<Config>, Error> {
        let started = Instant::now();
        let left = || self.deadline.saturating_sub(started.elapsed());
        if let Some(path) = &self.file {
            let owned = path.clone();
            let contents =
                blocking(move || file::read_file(&owned)).await.ok_or_else(|| Error::File {
                    path: path.clone(),
                    source: std::io::Error::other("no thread could read it"),
                })??;
            return config_in_file(&path.display().to_string(), &contents)
                .map_err(|faults| Error::InvalidFile { faults });
        }
        let connection = match &self.client {
            Some(client) => Connection::from(client.clone()),
            None => {
                let chosen = Chosen::from(&self.target).await?;
                *plugin = chosen.plugin();
                chosen.connect(None).await?
            }
        };
        *plugin = None;
        let (mut retries, mut backoff, mut forbidden_since) = (self.retries, FIRST_PAUSE, None);
        loop {
            let (error, asked) = match connection.send(list_request(), left()).await {
                Ok(reply) => match reply.config() {
                    Ok(config) => return Ok(config),
                    Err(error) => (error, reply.retry_after().unwrap_or_default()),
                },
                Err(Error::TimedOut { .. }) => {
                    return Err(Error::TimedOut { deadline: self.deadline, plugin: None });
                }
                Err(error) => (error, Duration::ZERO),
            };
            // Jitter keeps a fleet that restarted together from returning together.
            let mut pause = backoff.mul_f64(0.5 + fastrand::f64() / 2.0).max(asked);
            forbidden_since = matches!(error, Error::Forbidden { .. })
                .then(|| forbidden_since.unwrap_or_else(Instant::now));
            let grace =
                forbidden_since.and_then(|since| FORBIDDEN_GRACE.checked_sub(since.elapsed()));
            pause = grace.map_or(pause, |grace| pause.min(grace));
            if retries == 0 || !(error.is_transient() || grace.is_some()) || pause >= left() {
                return Err(error);
            }
            (self.on_retry)(&error, pause);
            sleep(pause).await;
            (retries, backoff) = (retries - 1, (backoff * 2).min(LONGEST_PAUSE));
        }
    }
}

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

use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use bootc_config::internal::{Config, Flags, config_in_file, config_in_list, resolve};
pub use bootc_config::{
    Code, ControllerSettings, DaemonSettings, Diagnostic, Location, Origin, Resolved, Setting,
    Severity, Source, Value,
};
pub use error::Error;
/// The version of kube that [`Loader::client`] takes.
pub use kube;
use tokio::time::{Instant, sleep};

use connection::{Target, blocking, collection, read_file, send, within};

/// What this project's command line shares. It may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use crate::connection::{Reply, Target, collection, read_bounded, read_file, send, within};
}

const DEFAULT_DEADLINE: Duration = Duration::from_secs(10);
const FIRST_PAUSE: Duration = Duration::from_millis(200);
const LONGEST_PAUSE: Duration = Duration::from_secs(5);

/// Says where and how to load.
#[derive(Clone)]
#[must_use]
pub struct Loader {
    target: Target,
    client: Option<kube::Client>,
    file: Option<PathBuf>,
    flags: Vec<String>,
    deadline: Duration,
    retries: u32,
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
    pub fn new() -> Self {
        Self {
            target: Target::default(),
            client: None,
            file: None,
            flags: Vec::new(),
            deadline: DEFAULT_DEADLINE,
            retries: 0,
        }
    }

    /// The workload's arguments, without its name. Ours are read as Go reads them, and beat the
    /// resource. All others are skipped.
    pub fn flags(self, args: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { flags: args.into_iter().map(Into::into).collect(), ..self }
    }

    /// The time allowed for everything: credentials, connecting, the whole reply and any retries.
    /// It is 10 s by default.
    pub fn deadline(self, deadline: Duration) -> Self {
        Self { deadline, ..self }
    }

    /// How often to try again, with backoff, after a failed connection, a 429 or a 5xx. By default
    /// there is no retry.
    pub fn retries(self, retries: u32) -> Self {
        Self { retries, ..self }
    }

    /// Uses this kubeconfig in place of `KUBECONFIG`.
    pub fn kubeconfig(mut self, path: impl Into<PathBuf>) -> Self {
        self.target.kubeconfig = Some(path.into());
        self
    }

    /// Uses this context of the kubeconfig in place of the current one.
    pub fn context(mut self, name: impl Into<String>) -> Self {
        self.target.context = Some(name.into());
        self
    }

    /// Uses the caller's client. kube's clients retry by themselves unless they are built with
    /// [`kube::Config::default_retry`] off; the deadline holds either way.
    pub fn client(self, client: kube::Client) -> Self {
        Self { client: Some(client), ..self }
    }

    /// Reads a YAML or JSON file in place of the cluster.
    pub fn file(self, path: impl Into<PathBuf>) -> Self {
        Self { file: Some(path.into()), ..self }
    }

    /// Loads the settings, and logs them with `tracing`. It needs a Tokio runtime with I/O and time.
    pub async fn load(&self) -> Result<Resolved, Error> {
        let flags = Flags::read(&self.flags).checked().map_err(|faults| Error::Flags { faults })?;
        let config = within(self.deadline, self.config()).await?;
        let resolved = resolve(config.as_ref(), &flags);
        for warning in &resolved.diagnostics {
            tracing::warn!("{warning}");
        }
        for setting in &resolved.settings {
            tracing::info!(setting = setting.name, value = %setting.value, source = %setting.source, "loaded");
        }
        Ok(resolved)
    }

    async fn config(&self) -> Result<Option<Config>, Error> {
        let started = Instant::now();
        if let Some(path) = self.file.clone() {
            let name = path.display().to_string();
            let contents = blocking(move || read_file(&path)).await?;
            return config_in_file(&name, &contents)
                .map_err(|faults| Error::InvalidFile { faults });
        }
        let client = match &self.client {
            Some(client) => client.clone(),
            None => self.target.connect().await?,
        };
        let (mut retries, mut backoff) = (self.retries, FIRST_PAUSE);
        loop {
            let (error, asked) = match send(&client, http::Method::GET, &collection(), None).await {
                Ok(reply) if reply.status == http::StatusCode::OK && !reply.is_page() => {
                    return Ok(config_in_list(&reply.body)?);
                }
                Ok(reply) => (reply.error(), reply.retry_after()),
                Err(error) => (error, Duration::ZERO),
            };
            // Jitter keeps a fleet that restarted together from returning together.
            let pause = backoff.mul_f64(0.5 + fastrand::f64() / 2.0).max(asked);
            if retries == 0
                || !error.is_transient()
                || pause >= self.deadline.saturating_sub(started.elapsed())
            {
                return Err(error);
            }
            tracing::warn!(?pause, "will try again: {error}");
            sleep(pause).await;
            (retries, backoff) = (retries - 1, (backoff * 2).min(LONGEST_PAUSE));
        }
    }
}

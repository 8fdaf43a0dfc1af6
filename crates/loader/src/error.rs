//! Why nothing was loaded, and what to do about it.

use std::path::PathBuf;
use std::time::Duration;

use bootc_config::internal::resource::CRD_NAME;
use bootc_config::internal::stored::{ListFault, MAX_LIST_BYTES, too_many};
use bootc_config::internal::text::{escape, summary};
use bootc_config::{Code, Diagnostic};

use crate::refusal::{Refusal, chain};

pub(crate) type Cause = Box<dyn std::error::Error + Send + Sync>;

/// A failure to load. Its text gives the cause and the fix, in `Debug` too, since that is what a
/// `main` that returns it prints.
///
/// ```
/// # #[tokio::main(flavor = "current_thread")]
/// # async fn main() {
/// use bootc_config_loader::{Code, Error, Loader};
///
/// let error = Loader::new().flags(["--allow-insecure-registry", "no"]).load().await.unwrap_err();
/// assert!(matches!(error, Error::Flags { .. }));
/// assert_eq!(error.diagnostics()[0].code, Code::InvalidFlag);
/// # }
/// ```
#[derive(thiserror::Error)]
#[error("{}", summary(&self.diagnostics()))]
#[non_exhaustive]
pub enum Error {
    /// The workload's flags are malformed, or Go would misread them.
    #[non_exhaustive]
    Flags {
        /// One for each bad flag.
        faults: Vec<Diagnostic>,
    },
    /// There is no usable kubeconfig or service account.
    #[non_exhaustive]
    NoCluster {
        /// What went wrong.
        source: Cause,
    },
    /// The connection failed or broke.
    #[non_exhaustive]
    Unreachable {
        /// What went wrong.
        source: Cause,
    },
    /// The deadline passed.
    #[non_exhaustive]
    TimedOut {
        /// The time that was allowed.
        deadline: Duration,
        /// The credential plugin that was still running, if that is where the time went.
        plugin: Option<String>,
    },
    /// The API server did not accept the credentials.
    Unauthenticated,
    /// The account may not list configurations.
    #[non_exhaustive]
    Forbidden {
        /// The API server's words, which name the account.
        message: String,
    },
    /// The CRD is not installed.
    CrdMissing,
    /// The API server answered 429 or 5xx.
    #[non_exhaustive]
    Unavailable {
        /// The HTTP status.
        status: u16,
        /// The API server's words.
        message: String,
    },
    /// The reply is not a list of configurations.
    #[non_exhaustive]
    Malformed {
        /// What it is instead.
        reason: String,
    },
    /// The reply is beyond the limits on size or nesting.
    TooLarge,
    /// The cluster holds more than one configuration.
    #[non_exhaustive]
    Multiple {
        /// Their names, sorted.
        names: Vec<String>,
        /// Whether there are more than one page of names holds.
        more: bool,
    },
    /// The stored configuration has a bad value.
    #[non_exhaustive]
    Invalid {
        /// The configuration's name.
        name: String,
        /// One for each bad value, with its path.
        faults: Vec<Diagnostic>,
    },
    /// The file could not be read.
    #[non_exhaustive]
    File {
        /// The file.
        path: PathBuf,
        /// What went wrong.
        source: std::io::Error,
    },
    /// The file has faults, or holds more than one configuration.
    #[non_exhaustive]
    InvalidFile {
        /// Each with its line and column.
        faults: Vec<Diagnostic>,
    },
}

impl std::fmt::Debug for Error {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        std::fmt::Display::fmt(self, f)
    }
}

impl From<ListFault> for Error {
    fn from(fault: ListFault) -> Self {
        match fault {
            ListFault::Malformed(fault) if fault.code == Code::TooLarge => Self::TooLarge,
            ListFault::Malformed(fault) => Self::Malformed { reason: fault.message },
            ListFault::Multiple { names, more } => Self::Multiple { names, more },
            ListFault::Invalid(name, faults) => Self::Invalid { name, faults },
        }
    }
}

impl Error {
    /// The error in the shape that all of bootc-config uses. See the example of [`Error`].
    pub fn diagnostics(&self) -> Vec<Diagnostic> {
        let one =
            |code, message: String, help: &str| vec![Diagnostic::error(code, message).help(help)];
        match self {
            Self::Flags { faults } | Self::InvalidFile { faults } => faults.clone(),
            Self::NoCluster { source } | Self::Unreachable { source }
                if let Some(refusal) = source.downcast_ref::<Refusal>() =>
            {
                one(Code::Unreachable, refusal.to_string(), refusal.help)
            }
            Self::NoCluster { source } | Self::Unreachable { source } => one(
                Code::Unreachable,
                format!("cannot reach the API server: {}", chain(source.as_ref())),
                "check its address and certificate, and any network policy or proxy on the way",
            ),
            Self::TimedOut { deadline, plugin: Some(plugin) } => one(
                Code::TimedOut,
                format!(
                    "the credential plugin \"{}\" was still running after {deadline:?}",
                    escape(plugin, 1024)
                ),
                "log in first, with any kubectl command, or allow more time",
            ),
            Self::TimedOut { deadline, plugin: None } => one(
                Code::TimedOut,
                format!("timed out after {deadline:?} with no complete answer"),
                "check the API server's health and the network, or allow more time",
            ),
            Self::Unauthenticated => one(
                Code::Unauthenticated,
                "the API server did not accept the credentials".into(),
                "renew the token or certificate, or mount the pod's service account",
            ),
            Self::Forbidden { message } => one(
                Code::Forbidden,
                message.clone(),
                &format!("grant the account list on {CRD_NAME}, as the chart and rbac.yaml do"),
            ),
            Self::CrdMissing => one(
                Code::CrdMissing,
                format!("CRD not installed: the cluster does not serve {CRD_NAME}"),
                "install the chart or install.yaml, or run: bootc-config crd | kubectl apply -f -",
            ),
            Self::Unavailable { status, message } => one(
                Code::Unavailable,
                format!("the API server answered {status}: {message}"),
                "try again once it has recovered",
            ),
            Self::Malformed { reason } => one(
                Code::MalformedReply,
                format!("malformed reply: {reason}"),
                "check that the address is the API server's, and that no proxy answers in its place",
            ),
            Self::TooLarge => one(
                Code::TooLarge,
                format!(
                    "the reply is larger than {} MiB, or nested too deeply",
                    MAX_LIST_BYTES >> 20
                ),
                "check that the address is the API server's, and that the cluster holds one configuration",
            ),
            Self::Multiple { names, more } => vec![too_many(names, *more)],
            Self::Invalid { name, faults } => {
                let mut faults = faults.clone();
                for fault in &mut faults {
                    fault.message = format!(
                        "in the stored configuration \"{}\": {}",
                        escape(name, 253),
                        fault.message
                    );
                }
                faults
            }
            Self::File { path, source } => one(
                Code::Io,
                format!("cannot read \"{}\": {source}", escape(&path.to_string_lossy(), 1024)),
                "check the path and its permissions",
            ),
        }
    }

    pub(crate) fn is_transient(&self) -> bool {
        match self {
            Self::Unreachable { source } => !source.is::<Refusal>(),
            other => matches!(other, Self::Unavailable { .. }),
        }
    }
}

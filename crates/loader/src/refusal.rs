//! Says why kube or rustls refuses a kubeconfig, a credential or a certificate.
//!
//! Their own errors can hold a plugin's output, a line of the kubeconfig or a proxy's password. So
//! such an error is described in our words, and is not kept even as a source.

use std::error::Error;
use std::path::PathBuf;

use bootc_config::internal::text::escape;
use kube::client::{AuthError, RustlsTlsError};
use kube::config::{InClusterError, KubeconfigError};

/// A cause that holds no credential, and the way out.
#[derive(Debug, thiserror::Error)]
#[error("{cause}")]
pub(crate) struct Refusal {
    cause: String,
    pub(crate) help: &'static str,
}

const RUN_PLUGIN: &str =
    "run the plugin by hand to see why; its output is left out here, as it may hold a token";

fn about(files: &[PathBuf], cause: &str, help: &'static str) -> Refusal {
    let names: Vec<_> =
        files.iter().map(|file| format!("\"{}\"", escape(&file.to_string_lossy(), 1024))).collect();
    let origin = if names.is_empty() {
        "the connection".into()
    } else {
        format!("kubeconfig {}", names.join(" with "))
    };
    Refusal { cause: format!("cannot use {origin}: {}", escape(cause, 600)), help }
}

pub(crate) fn no_pod(error: &InClusterError) -> Refusal {
    Refusal {
        cause: format!(
            "no cluster is configured: no kubeconfig exists, and this is no pod with a service account: {}",
            chain(error)
        ),
        help: "set KUBECONFIG to a kubeconfig that exists, or run in a pod that mounts its service account",
    }
}

pub(crate) fn kubeconfig(error: &KubeconfigError, files: &[PathBuf]) -> Refusal {
    let (cause, help) = match error {
        KubeconfigError::Parse(error) => {
            let place = error
                .location()
                .map(|at| format!(" at line {}, column {}", at.line(), at.column()));
            let (place, text) = (place.unwrap_or_default(), error.to_string());
            match ["cluster", "name"]
                .iter()
                .find(|key| text.contains(&format!("missing field `{key}`")))
            {
                Some(key) => (
                    format!("an entry{place} has no {key}"),
                    "complete or delete that entry: unlike kubectl, this reads the unused ones too",
                ),
                None => (
                    format!("it is not valid{place}"),
                    "correct it; `kubectl config view --raw` prints it in a plain form",
                ),
            }
        }
        KubeconfigError::CurrentContextNotSet => (
            "it has no current-context".into(),
            "run `kubectl config use-context NAME`, or pass --context",
        ),
        KubeconfigError::LoadContext(name) => {
            (format!("there is no context \"{name}\""), "`kubectl config get-contexts` lists them")
        }
        KubeconfigError::ParseCertificates(_) => {
            ("its certificate-authority is not PEM".into(), "get a new kubeconfig")
        }
        KubeconfigError::ParseNoProxy(_) => (
            chain(error),
            "in NO_PROXY, list only hosts, addresses and CIDR ranges, with no empty entry",
        ),
        _ => (chain(error), "check the file, and the paths in it"),
    };
    about(files, &cause, help)
}

/// For a failure while a client is built.
pub(crate) fn client(error: &kube::Error, files: &[PathBuf]) -> Refusal {
    known(error, files)
        .unwrap_or_else(|| about(files, &chain(error), "check its certificates and its user"))
}

/// kube panics on a token that is not valid in a header, and on a file that is half UTF-16.
pub(crate) fn crashed(files: &[PathBuf]) -> Refusal {
    about(
        files,
        "kube could not build a client from it",
        "save it as UTF-8, and look for a line break in its token",
    )
}

/// The refusal behind `error`, unless that is a plain failure of the network.
pub(crate) fn known(error: &kube::Error, files: &[PathBuf]) -> Option<Refusal> {
    let auth = match error {
        kube::Error::Auth(auth) => Some(auth),
        // A token that is renewed during a request fails in this form.
        kube::Error::Service(inner) => inner.downcast_ref(),
        _ => None,
    };
    if let Some((cause, help)) = auth.map(credential) {
        return Some(about(files, &cause, help));
    }
    // rustls's error arrives within an `io::Error`, and webpki's within that, so only text is left.
    let text = chain(error);
    let (cause, help) = match error {
        kube::Error::RustlsTls(_) if text.contains("UnsupportedCertVersion") => (
            "the client certificate is X.509 version 1, which rustls refuses",
            "issue it again as version 3, with an extension such as extendedKeyUsage=clientAuth, or use a token",
        ),
        kube::Error::RustlsTls(RustlsTlsError::InvalidIdentityPem(_)) => {
            ("the client certificate or its key is not PEM", "get a new kubeconfig")
        }
        kube::Error::ProxyProtocolUnsupported { .. } => (
            "the proxy's address has no scheme that is known",
            "in proxy-url or HTTPS_PROXY, start it with http://, https:// or socks5://",
        ),
        _ if text.contains("CaUsedAsEndEntity") => (
            "the server's certificate is itself a CA, which rustls refuses",
            "give the server a certificate that the CA has signed, or one with CA:FALSE",
        ),
        _ if text.contains("UnknownIssuer") => (
            "the server's certificate is not signed by the certificate-authority",
            "give the CA that signed it: unlike kubectl, rustls does not take the server's own certificate in its place",
        ),
        _ => return None,
    };
    Some(about(files, cause, help))
}

fn credential(error: &AuthError) -> (String, &'static str) {
    match error {
        AuthError::AuthExecRun { cmd, out } => {
            (format!("the credential plugin \"{cmd}\" failed with {}", out.status), RUN_PLUGIN)
        }
        AuthError::AuthExecStart(error) => (
            format!("the user's credential plugin cannot be started: {error}"),
            "install the program that exec.command names, and put it on PATH",
        ),
        AuthError::ReadTokenFile(..) => (error.to_string(), "check the path and its permissions"),
        AuthError::InvalidBearerToken(_) => (
            "the token holds a line break or a control character".into(),
            "remove it, even from the end of a tokenFile",
        ),
        _ => (
            "the user's credential plugin or auth-provider gave no valid credential".into(),
            RUN_PLUGIN,
        ),
    }
}

/// An error with its sources, since the useful part ("connection refused") is the innermost.
pub(crate) fn chain(error: &dyn Error) -> String {
    let mut text = error.to_string();
    for source in
        std::iter::successors(error.source(), |error| (*error).source()).map(ToString::to_string)
    {
        if !text.contains(&source) {
            text = format!("{text}: {source}");
        }
    }
    escape(&text, 400)
}

//! The rule that a cluster holds at most one configuration.

use crate::diagnostic::{Code, Diagnostic, Findings};
use crate::names::MAX_NAME;
use crate::quote::escape;
use crate::resource::{API_VERSION, KIND, PLURAL};
use crate::stored::Listing;

/// Each get is a round trip within the webhook's timeout.
const MAX_GETS: usize = 10;
/// Names spelt out in one message.
const MAX_NAMED: usize = 20;

/// What the policy may ask of the cluster. An error is the host's own text.
pub trait Cluster {
    /// The JSON of a LIST of all configurations. It may be stale.
    fn list(&self) -> Result<Vec<u8>, String>;
    /// Whether the configuration exists now, by an uncached get.
    fn exists(&self, name: &str) -> Result<bool, String>;
}

/// Judges the creation of a configuration called `own_name`.
pub(crate) fn admit(own_name: Option<&str>, cluster: &dyn Cluster, findings: &mut Findings) {
    let reply = match cluster.list() {
        Ok(reply) => reply,
        Err(cause) => {
            return findings.push(lookup_failed("could not list the configurations", &cause));
        }
    };
    let names = match Listing::read(&reply) {
        Ok(Listing { names, more: false, .. }) => names,
        other => {
            let cause = other
                .map_or_else(|fault| fault.message, |_| "it is only one page of the list".into());
            return findings
                .push(lookup_failed("could not read the list of configurations", &cause));
        }
    };
    // The audit scanner replays stored objects as CREATE, so an object is not its own rival.
    for (gets, name) in
        names.iter().map(String::as_str).filter(|name| Some(*name) != own_name).enumerate()
    {
        let state = if gets == MAX_GETS {
            "is listed, among too many to confirm"
        } else {
            match cluster.exists(name) {
                Ok(false) => continue,
                Ok(true) => "already exists",
                Err(cause) => {
                    findings
                        .push(lookup_failed("could not confirm a listed configuration", &cause));
                    "is listed"
                }
            }
        };
        return findings.push(rival(name, state));
    }
}

fn rival(name: &str, state: &str) -> Diagnostic {
    let name = escape(name, MAX_NAME);
    second(&format!("\"{name}\" {state}")).help(format!(
        "edit \"{name}\" instead, or delete it first: kubectl delete {PLURAL} {name}"
    ))
}

/// The fault of a configuration beside the one that `first` describes.
pub(crate) fn second(first: &str) -> Diagnostic {
    Diagnostic::error(Code::MultipleConfigs, format!("a cluster may hold one {KIND}, and {first}"))
        .path("metadata.name")
}

/// The fault of a cluster that stores all of `names`, and perhaps `more`.
pub fn too_many(names: &[String], more: bool) -> Diagnostic {
    let mut shown: Vec<_> =
        names.iter().take(MAX_NAMED).map(|name| escape(name, MAX_NAME)).collect();
    if more || names.len() > MAX_NAMED {
        shown.push("...".into());
    }
    let over = if more { "more than " } else { "" };
    second(&format!("this one has {over}{}: {}", names.len(), shown.join(", ")))
        .path("")
        .help(format!("keep one, and remove each other with: kubectl delete {PLURAL} NAME"))
}

fn lookup_failed(what: &str, cause: &str) -> Diagnostic {
    Diagnostic::error(Code::LookupFailed, format!("{what}: {}", escape(cause, 200))).help(format!(
        "add {{apiVersion: {API_VERSION}, kind: {KIND}}} to the policy's contextAwareResources, \
         and let the policy server get, list and watch {PLURAL}; \
         in kwctl pass --allow-context-aware; or set clusterLookup to false"
    ))
}

//! Looks for a configuration beside the one that is being created.

use super::listing::Listing;
use crate::report::{Code, Diagnostic, Findings, escape};
use crate::rules::singleton;
use crate::syntax::identity::{API_VERSION, KIND, PLURAL};
use crate::syntax::names::MAX_NAME;

/// Each get is a round trip within the webhook's timeout.
const MAX_GETS: usize = 10;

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
    singleton::second(&format!("\"{name}\" {state}")).help(format!(
        "edit \"{name}\" instead, or delete it first: kubectl delete {PLURAL} {name}"
    ))
}

fn lookup_failed(what: &str, cause: &str) -> Diagnostic {
    Diagnostic::error(Code::LookupFailed, format!("{what}: {}", escape(cause, 200))).help(format!(
        "add {{apiVersion: {API_VERSION}, kind: {KIND}}} to the policy's contextAwareResources, \
         and let the policy server get, list and watch {PLURAL}; \
         in kwctl pass --allow-context-aware; or set clusterLookup to false"
    ))
}

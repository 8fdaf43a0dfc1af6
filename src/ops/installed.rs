//! What the workloads of a cluster would get, from the objects that the command line has read there.

use serde_json::Value as Json;

use super::resolve::{Resolved, resolve};
use crate::cluster::audit::{breaches, load, pod_breaches};
use crate::model::{CommandLine, Flags, PolicySettings};
use crate::report::{Code, Diagnostic};

/// What the loader would give, before any flag, in a cluster that stores this or nothing.
pub fn resolve_stored(stored: Option<&Json>) -> Result<Resolved, Vec<Diagnostic>> {
    let config = stored.map(|object| load(object, None)).transpose()?;
    Ok(resolve(config.as_ref(), &Flags::default()))
}

/// The limits that new pods would break, by a value from any source. A name or a newer field that
/// the policy would deny gives no pod a bad value.
pub fn broken_limits(
    stored: Option<&Json>,
    commands: &[&CommandLine],
    settings: &PolicySettings,
) -> Vec<Diagnostic> {
    let mut found = stored.map(|object| breaches(object, settings)).unwrap_or_default();
    found.retain(|fault| matches!(fault.code, Code::OutOfRange | Code::InsecureRegistry));
    found.extend(pod_breaches(commands, stored.is_none(), settings));
    found
}

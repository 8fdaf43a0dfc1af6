//! Judges objects that the command line has read from a cluster.

use serde_json::Value as Json;

use super::stored::Config;
use crate::document::Node;
use crate::document::json::{self, Keep};
use crate::document::limits::MAX_LIST_BYTES;
use crate::model::{CommandLine, FIELDS, InsecureRegistry, Period, PolicySettings};
use crate::report::{Code, Diagnostic, Findings};
use crate::rules::crd::Crd;
use crate::rules::limits::{of_defaults, of_flags};
use crate::rules::policy;
use crate::rules::spec::{Rules, Undeclared, required_name};

/// The result of `examine`, and what it found.
pub(crate) fn examined<T>(
    object: &Json,
    examine: impl FnOnce(&Node<'_>, &mut Findings) -> T,
) -> (Option<T>, Vec<Diagnostic>) {
    let (text, mut findings) = (object.to_string(), Findings::default());
    let node = findings.ok(json::read(text.as_bytes(), MAX_LIST_BYTES, &Keep::All));
    (node.map(|node| examine(&node, &mut findings)), findings.into_vec())
}

/// What the loader would make of `object`, were it the one stored. A field that `crd` knows gets no warning.
pub fn load(object: &Json, crd: Option<&Crd>) -> Result<Config, Vec<Diagnostic>> {
    let (settings, known) = (PolicySettings::lenient(), |key: &Undeclared<'_, '_>| {
        crd.is_some_and(|crd| crd.knows(key.keys()))
    });
    let rules = Rules {
        undeclared: &|key, settings| (!known(key)).then(|| key.fault(settings)),
        ..Rules::new(&settings)
    };
    match examined(object, |object, findings| Config::new(object, rules.judge(object, findings))) {
        (Some(config), warnings) if !warnings.iter().any(Diagnostic::is_error) => {
            Ok(Config { warnings, ..config })
        }
        (_, faults) => Err(faults),
    }
}

/// Why a policy with `settings` would refuse to create `object`, beyond what stops the loader too.
pub fn breaches(object: &Json, settings: &PolicySettings) -> Vec<Diagnostic> {
    let (_, mut found) = examined(object, |object, findings| {
        Rules::new(settings).judge(object, findings);
        findings.ok(required_name(object, object.name(), settings));
    });
    let unloadable = load(object, None).err().unwrap_or_default();
    let stops_the_loader = |fault: &Diagnostic| {
        fault.code != Code::UnknownField && unloadable.iter().any(|other| other.path == fault.path)
    };
    found.retain(|fault| fault.is_error() && !stops_the_loader(fault));
    found
}

/// The limits that the flags of `commands` break, and in a cluster with no configuration the defaults.
/// A flag whose value cannot be read gives a warning.
pub fn pod_breaches(
    commands: &[&CommandLine],
    has_no_config: bool,
    settings: &PolicySettings,
) -> Vec<Diagnostic> {
    let defaults = has_no_config.then(|| of_defaults(commands, settings)).into_iter().flatten();
    let flags = commands.iter().flat_map(|command| of_flags(command, settings));
    defaults.chain(flags).filter(|it| it.is_error() || it.code == Code::NotRendered).collect()
}

/// Each limit as the settings spell it, in one order. Equal lists bind equally.
pub fn limits(settings: &PolicySettings) -> Vec<String> {
    let insecure = match settings.insecure_registry {
        InsecureRegistry::Allow => "allow",
        InsecureRegistry::Warn => "warn",
        InsecureRegistry::Deny => "deny",
    };
    let mut all = vec![format!("insecureRegistry={insecure}")];
    for field in FIELDS {
        for (_, bounds) in settings.bounds.iter().filter(|(own, _)| *own == field) {
            let sides = [("min", bounds.min, Period::MIN), ("max", bounds.max, Period::MAX)];
            let stated = sides.into_iter().filter(|(_, bound, widest)| bound != widest);
            all.extend(stated.map(|(side, bound, _)| format!("{}.{side}={bound}", field.key)));
        }
    }
    all
}

/// Whether a ClusterAdmissionPolicy or a ValidatingAdmissionPolicy is ours.
pub fn is_our_policy(object: &Json) -> bool {
    examined(object, |object, _| policy::is_ours(object)).0 == Some(true)
}

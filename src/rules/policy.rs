//! Recognises our policy's manifest, and reads the settings in it.

use crate::document::Node;
use crate::model::PolicySettings;
use crate::report::Findings;
use crate::syntax::identity::PLURAL;
use crate::syntax::spelling::certainly;

/// The name of the chart, and of the policies and the module that it deploys.
pub const POLICY_NAME: &str = "bootc-config";
/// Where our ValidatingAdmissionPolicy records the settings that it was made from.
pub const SETTINGS_ANNOTATION: &str = "bootc-config/settings";

fn recorded<'r>(object: &'r Node<'_>) -> Option<&'r str> {
    object.at(&["metadata", "annotations", SETTINGS_ANNOTATION])?.text()
}

/// Naming our resource is not enough: anyone's policy may do that.
pub(crate) fn is_ours(object: &Node<'_>) -> bool {
    match object.text_at("kind") {
        Some("ValidatingAdmissionPolicy") => return recorded(object).is_some(),
        Some("ClusterAdmissionPolicy") => {}
        _ => return false,
    }
    let Some(spec) = object.get("spec") else { return false };
    let file = spec
        .text_at("module")
        .and_then(|module| module.rsplit('/').next()?.split([':', '@', '.']).next());
    let has_our_module =
        file.is_some_and(|file| file.strip_suffix("-policy").unwrap_or(file) == POLICY_NAME);
    let mut resources = spec.list_at("rules").iter().flat_map(|rule| rule.list_at("resources"));
    let has_our_name = object.name() == Some(POLICY_NAME)
        && spec.get("rules").is_none_or(|_| resources.any(|it| it.text() == Some(PLURAL)));
    has_our_module || has_our_name || spec.get("settings").is_some_and(are_our_settings)
}

/// Whether `node` holds some of our settings, and nothing else.
pub(crate) fn are_our_settings(node: &Node<'_>) -> bool {
    let mut findings = Findings::default();
    PolicySettings::read(Some(node), &mut findings);
    findings.errors() == 0 && !node.entries().is_empty()
}

/// The settings of a policy of ours. The API server would drop a misspelt or misplaced `settings`,
/// and leave the policy without its limits, so that is an error.
pub(crate) fn settings(object: &Node<'_>, findings: &mut Findings) -> PolicySettings {
    if let Some(text) = recorded(object) {
        return PolicySettings::from_json(text.as_bytes()).unwrap_or_else(|faults| {
            faults.into_iter().for_each(|fault| findings.push(fault.at(object.span)));
            PolicySettings::default()
        });
    }
    let spec = object.get("spec");
    let mut given = 0;
    for (parent, map) in [("", Some(object)), ("spec", spec)] {
        for entry in map.map(Node::entries).unwrap_or_default() {
            let is_setting = PolicySettings::is_key(&entry.key);
            if (parent, &*entry.key) == ("spec", "settings") {
                given += 1;
                if given > 1 {
                    findings.push(entry.duplicate(parent));
                }
            } else if is_setting || certainly(&entry.key, &["settings"]).is_some() {
                let help = if is_setting {
                    "move it into spec.settings"
                } else {
                    "write settings, under spec"
                };
                findings.push(entry.unknown(parent).help(help));
            }
        }
    }
    PolicySettings::read(spec.and_then(|spec| spec.get("settings")), findings)
}

//! The values that a Flux HelmRelease or an Argo CD Application gives to our chart.

use crate::document::manifest::{Source, scalar};
use crate::document::{Data, Node};
use crate::report::{Code, Diagnostic, Findings};
use crate::rules::objects::is_a;
use crate::rules::policy::{POLICY_NAME, are_our_settings};
use crate::syntax::spelling::certainly;

/// Far more than we have settings. Each one costs a copy of the values.
const MAX_PARAMETERS: usize = 64;

/// The `spec` of a HelmRelease.
pub(crate) fn helm_release<'r, 'a>(object: &'r Node<'a>) -> Option<&'r Node<'a>> {
    object.get("spec").filter(|_| is_a(object, "helm.toolkit.fluxcd.io", "HelmRelease"))
}

/// Whether Argo CD fills in each `{{ }}` of `object` before it uses it.
pub(crate) fn is_application_set(object: &Node<'_>) -> bool {
    is_a(object, "argoproj.io", "ApplicationSet")
}

/// The sources of an Application, or of those that an ApplicationSet makes.
pub(crate) fn argo_sources<'r, 'a>(object: &'r Node<'a>) -> impl Iterator<Item = &'r Node<'a>> {
    let spec = match is_application_set(object) {
        true => object.at(&["spec", "template", "spec"]),
        false => object.get("spec").filter(|_| is_a(object, "argoproj.io", "Application")),
    };
    spec.into_iter().flat_map(|spec| match spec.list_at("sources") {
        [] => spec.get("source").map(std::slice::from_ref).unwrap_or_default(),
        sources => sources,
    })
}

/// Whether `object` installs our chart.
pub(crate) fn is_ours(object: &Node<'_>) -> bool {
    helm_release(object).is_some_and(flux_installs_ours)
        || argo_sources(object).any(argo_installs_ours)
}

/// The inline values of each install of our chart. Those that are held elsewhere get a warning.
pub(crate) fn values<'a>(
    object: &Node<'a>,
    source: &Source<'_>,
    findings: &mut Findings,
) -> Vec<Node<'a>> {
    let none = Node { data: Data::Null, span: object.span };
    if let Some(spec) = helm_release(object).filter(|spec| flux_installs_ours(spec)) {
        unseen(Some(spec), "valuesFrom", findings);
        unseen(spec.at(&["chart", "spec"]), "valuesFiles", findings);
        return vec![spec.get("values").unwrap_or(&none).clone()];
    }
    let of = |install: &Node<'a>| match install.get("helm") {
        Some(helm) if is_application_set(object) && helm.has_text(&|text| text.contains("{{")) => {
            unseen(Some(install), "helm", findings);
            none.clone()
        }
        helm => argo_values(helm.unwrap_or(&none), source, findings),
    };
    argo_sources(object).filter(|install| argo_installs_ours(install)).map(of).collect()
}

/// Argo CD takes `valuesObject` in place of `values`, and lays `parameters` over either.
fn argo_values<'a>(helm: &Node<'a>, source: &Source<'_>, findings: &mut Findings) -> Node<'a> {
    unseen(Some(helm), "valueFiles", findings);
    unseen(Some(helm), "fileParameters", findings);
    let inline = match (helm.get("valuesObject"), helm.get("values")) {
        (None, Some(string)) if string.text().is_some() => {
            source.embedded(string, findings).into_iter().next()
        }
        (object, other) => object.or(other).cloned(),
    };
    let mut values = inline.unwrap_or(Node { data: Data::Null, span: helm.span });
    let mut parameters = helm.list_at("parameters").iter().filter(|it| sets_a_setting(it));
    for parameter in parameters.by_ref().take(MAX_PARAMETERS) {
        let (Some(name), Some(value)) = (parameter.text_at("name"), parameter.get("value")) else {
            continue;
        };
        let is_string =
            parameter.get("forceString").is_some_and(|it| matches!(it.data, Data::Bool(true)));
        let data = match &value.data {
            Data::Text(text) if !is_string => scalar::plain(text.clone()),
            other => other.clone(),
        };
        values =
            values.with(&name.splitn(4, '.').collect::<Vec<_>>(), Node { data, span: value.span });
    }
    if parameters.next().is_some() {
        unseen(Some(helm), "parameters", findings);
    }
    values
}

fn sets_a_setting(parameter: &Node<'_>) -> bool {
    let mut keys = parameter.text_at("name").unwrap_or_default().split('.');
    keys.find(|key| *key != POLICY_NAME).is_some_and(is_settings)
}

fn is_settings(key: &str) -> bool {
    certainly(key, &["settings"]).is_some()
}

fn unseen(map: Option<&Node<'_>>, key: &str, findings: &mut Findings) {
    let is_used =
        |value: &Node<'_>| !value.is_null() && value.list().is_none_or(|items| !items.is_empty());
    if let Some(entry) = map.and_then(|map| map.entry(key)).filter(|entry| is_used(&entry.value)) {
        let message = format!(
            "the values in {key} cannot be seen, so any limits among them were not applied"
        );
        let help = "write the settings inline, or pass a file of those values with --settings";
        findings
            .push(Diagnostic::warning(Code::NotRendered, message).help(help).at(entry.key_span));
    }
}

/// Whether the last part of a path or an address is our name.
fn ends_in_our_name(address: Option<&str>) -> bool {
    let last = address.and_then(|address| address.trim_end_matches('/').rsplit('/').next());
    last.and_then(|last| last.split([':', '@', '.']).next()) == Some(POLICY_NAME)
}

/// A folder with our name may as well hold the user's own chart, so there the values must fit.
fn flux_installs_ours(spec: &Node<'_>) -> bool {
    let text = |keys: &[&str]| spec.at(keys).and_then(Node::text);
    let (chart, values) = (text(&["chart", "spec", "chart"]), spec.get("values"));
    let is_named = [chart, text(&["chartRef", "name"])].contains(&Some(POLICY_NAME));
    let is_near = ends_in_our_name(chart)
        || chart.is_some_and(|path| path.contains('/'))
            && text(&["chart", "spec", "sourceRef", "name"]) == Some(POLICY_NAME);
    let has_other_name = chart.is_some_and(|chart| !chart.contains(['/', '.']));
    is_named
        || is_near && values.is_none_or(has_settings)
        || values.is_some_and(|values| are_ours(values, has_other_name))
}

fn argo_installs_ours(install: &Node<'_>) -> bool {
    let (chart, address, path) =
        (install.text_at("chart"), install.text_at("repoURL"), install.text_at("path"));
    let is_named =
        ends_in_our_name(chart.or(address.filter(|address| address.starts_with("oci://"))));
    let Some(helm) = install.get("helm") else { return is_named };
    let values = helm.get("valuesObject");
    let fits = values.is_some_and(has_settings)
        || helm.text_at("values").is_some_and(|text| text.contains("settings"))
        || helm.list_at("parameters").iter().any(sets_a_setting)
        || values.or(helm.get("values")).or(helm.get("parameters")).is_none();
    let is_near = chart.is_none()
        && (ends_in_our_name(path)
            || ends_in_our_name(address)
                && path.is_some_and(|path| path.trim_end_matches('/').ends_with("deploy/chart")));
    is_named || is_near && fits || values.is_some_and(|values| are_ours(values, chart.is_some()))
}

fn has_settings(values: &Node<'_>) -> bool {
    values.entries().iter().any(|entry| entry.key == POLICY_NAME || is_settings(&entry.key))
}

/// Whether the values alone show that a chart is ours, or depends on ours.
fn are_ours(values: &Node<'_>, has_other_name: bool) -> bool {
    values.at(&[POLICY_NAME, "settings"]).is_some()
        || !has_other_name && values.get("settings").is_some_and(are_our_settings)
}

/// The settings that a patch of a HelmRelease or an Application writes, if they are ours.
pub(crate) fn patched_settings<'r, 'a>(patch: &'r Node<'a>) -> Option<&'r Node<'a>> {
    let values =
        patch.at(&["spec", "values"]).or(patch.at(&["spec", "source", "helm", "valuesObject"]))?;
    values.get(POLICY_NAME).unwrap_or(values).get("settings").filter(|it| are_our_settings(it))
}

//! What is ours within someone else's object, for another tool to unpack.

use std::collections::HashSet;

use super::kustomize::inline_patches;
use crate::document::Node;
use crate::model::{FIELDS, NAME_LABEL};
use crate::ops::releases::{argo_sources, helm_release};
use crate::rules::objects::is_a;
use crate::syntax::identity::{API_VERSION, GROUP, KIND};

/// A configuration within `object`, or one of our flags among the values of bootc-operator's chart.
pub(super) fn passed_through<'r, 'a>(object: &'r Node<'a>) -> Option<&'r Node<'a>> {
    let flux = helm_release(object).and_then(|spec| Some((spec, spec.get("values")?)));
    let argo = argo_sources(object).filter_map(|install| Some((install, install.get("helm")?)));
    let kustomize = object.list_at("helmCharts").iter().map(|install| (install, install));
    let flag = flux.into_iter().chain(argo).chain(kustomize).find_map(|(install, values)| {
        let is_operator = install.has_text(&|text| text.contains(NAME_LABEL.1));
        let is_ours = |text: &str| {
            is_manifest(text) || is_operator && FIELDS.iter().any(|field| text.contains(field.flag))
        };
        values.find(&|node| node.text().is_some_and(is_ours))
    });
    flag.or_else(|| configuration(object))
}

/// Without a `spec`, the text only refers to the kind.
fn is_manifest(text: &str) -> bool {
    [API_VERSION, &format!("kind: {KIND}"), "spec:"].iter().all(|part| text.contains(part))
}

fn configuration<'r, 'a>(object: &'r Node<'a>) -> Option<&'r Node<'a>> {
    let kind = object.text_at("kind");
    // An AdmissionReview records a request, and nothing applies it.
    if kind == Some("AdmissionReview") {
        return None;
    }
    // A string is a manifest among a chart's values, which have no kind. Elsewhere it is prose.
    let is_config = |node: &Node<'_>| {
        is_a(node, GROUP, KIND) && node.get("spec").is_some()
            || kind.is_none() && node.text().is_some_and(is_manifest)
    };
    object.find(&is_config)?;
    let patches = inline_patches(object).into_iter().map(|(patch, _)| patch);
    let judged = patches.chain(object.list_at("items")).chain([object]);
    let judged: HashSet<_> = judged.map(std::ptr::from_ref).map(<*const _>::addr).collect();
    object.find(&|node| is_config(node) && !judged.contains(&std::ptr::from_ref(node).addr()))
}

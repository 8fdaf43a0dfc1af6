//! Kustomizations, and the other objects that hold kustomize's patches.

use super::target::{Aim, Target};
use crate::document::Node;
use crate::document::manifest::Source;
use crate::ops::releases::{argo_sources, helm_release};

/// The paths in a kustomization, as it writes them, in the order in which kustomize applies them.
#[derive(Debug, Default)]
pub(crate) struct Kustomization {
    /// Files, folders and addresses: its resources, its components, then its transformers.
    pub(crate) resources: Vec<String>,
    pub(crate) patches: Vec<(String, Target)>,
}

impl Kustomization {
    /// The names that kustomize looks for in a folder.
    pub(crate) const FILE_NAMES: [&str; 3] =
        ["kustomization.yaml", "kustomization.yml", "Kustomization"];

    /// One that does not parse lists nothing; kustomize is its judge.
    pub(crate) fn read(contents: &[u8]) -> Self {
        let mut all = Self::default();
        let Ok(source) = Source::new("", contents) else { return all };
        source.read(&|_| false, &mut |document, _| {
            let resources = ["bases", "resources", "components", "transformers"]
                .into_iter()
                .flat_map(|key| document.list_at(key));
            all.resources.extend(resources.filter_map(path).map(String::from));
            for patch in listed(document) {
                let path = path(patch.get("path").unwrap_or(patch));
                all.patches.extend(path.map(|path| (path.into(), target(patch))));
            }
        });
        all
    }
}

/// Where a path may stand, so may the text of a manifest.
fn path<'r>(node: &'r Node<'_>) -> Option<&'r str> {
    node.text().filter(|text| !text.contains('\n') && !text.starts_with('{'))
}

fn listed<'r, 'a>(holder: &'r Node<'a>) -> impl Iterator<Item = &'r Node<'a>> {
    ["patchesStrategicMerge", "patches", "patchesJson6902"]
        .into_iter()
        .flat_map(|key| holder.list_at(key))
}

fn target(patch: &Node<'_>) -> Target {
    patch.get("target").map(Target::read).unwrap_or_default()
}

/// The patches that are written out in `object`, each as text or as a value.
pub(super) fn inline_patches<'r, 'a>(object: &'r Node<'a>) -> Vec<(&'r Node<'a>, Target)> {
    let patches: Vec<_> = match object.text_at("kind") {
        None | Some("Kustomization" | "Component") => {
            [object].into_iter().chain(object.get("spec")).flat_map(listed).collect()
        }
        Some("PatchTransformer") => vec![object],
        Some(_) => {
            let renderers =
                helm_release(object).into_iter().flat_map(|spec| spec.list_at("postRenderers"));
            renderers
                .chain(argo_sources(object))
                .filter_map(|it| it.get("kustomize"))
                .flat_map(listed)
                .collect()
        }
    };
    let written = |patch: &'r Node<'a>| {
        let is_itself =
            patch.get("spec").is_some() || patch.text().is_some() && path(patch).is_none();
        Some((patch.get("patch").or(is_itself.then_some(patch))?, target(patch)))
    };
    patches.into_iter().filter_map(written).collect()
}

/// The `path` of a PatchTransformer that is aimed at a configuration.
pub(super) fn transformer_file<'r, 'a>(object: &'r Node<'a>) -> Option<&'r Node<'a>> {
    let path = object.get("path").filter(|_| object.text_at("kind") == Some("PatchTransformer"));
    path.filter(|_| target(object).config >= Aim::Likely)
}

/// The paths below a configuration's `spec` into which a document's `replacements` copy a value.
pub(super) fn replaced_paths<'r, 'a>(document: &'r Node<'a>) -> impl Iterator<Item = &'r Node<'a>> {
    let in_own_file = document.list().unwrap_or(std::slice::from_ref(document));
    let targets = in_own_file
        .iter()
        .chain(document.list_at("replacements"))
        .flat_map(|it| it.list_at("targets"));
    let ours = targets
        .filter(|it| it.get("select").is_some_and(|select| Target::read(select) == Target::CONFIG));
    ours.flat_map(|it| it.list_at("fieldPaths"))
        .filter(|path| path.text().is_some_and(|path| path.starts_with("spec")))
}

//! Kustomizations, and the patches that they list.

use std::borrow::Cow;

use crate::document::manifest::{Source, Visit};
use crate::document::{Data, Entry, Node};
use crate::report::Findings;
use crate::rules::objects::means_our_kind;
use crate::syntax::identity::KIND;

/// The paths in a kustomization, as it writes them, in the order in which kustomize applies them.
#[derive(Debug, Default)]
pub struct Kustomization {
    /// Files, folders and addresses: its resources, then its components.
    pub resources: Vec<String>,
    /// Patch files, each with whether its `target` names our kind.
    pub patches: Vec<(String, bool)>,
}

impl Kustomization {
    /// The names that kustomize looks for in a folder.
    pub const FILE_NAMES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

    /// One that does not parse lists nothing; kustomize is its judge.
    pub fn read(contents: &[u8]) -> Self {
        let mut all = Self::default();
        let Ok(source) = Source::new("", contents) else { return all };
        source.read(&|_| false, &mut |document, _| {
            let resources = ["bases", "resources", "components"]
                .into_iter()
                .flat_map(|key| document.list_at(key));
            all.resources.extend(resources.filter_map(Node::text).map(String::from));
            for patch in patches(document) {
                let path =
                    patch.text_at("path").or(patch.text()).filter(|path| !path.contains('\n'));
                all.patches.extend(path.map(|path| (path.into(), targets_us(patch))));
            }
        });
        all
    }
}

fn patches<'r, 'a>(kustomization: &'r Node<'a>) -> impl Iterator<Item = &'r Node<'a>> {
    ["patchesStrategicMerge", "patches", "patchesJson6902"]
        .into_iter()
        .flat_map(|key| kustomization.list_at(key))
}

fn targets_us(patch: &Node<'_>) -> bool {
    patch.at(&["target", "kind"]).and_then(Node::text) == Some(KIND)
}

/// Calls `visit` on each patch of ours that a kustomization holds as a literal block. It is read
/// where it stands, so that its faults have their lines.
pub(super) fn inline_patches(
    source: &Source<'_>,
    kustomization: &Node<'_>,
    findings: &mut Findings,
    visit: Visit<'_>,
) {
    for patch in patches(kustomization) {
        let block = patch.get("patch").unwrap_or(patch);
        let Some(text) = block.text().filter(|text| targets_us(patch) || text.contains(KIND))
        else {
            continue;
        };
        let mut range = block.span.range();
        let written = source.text.get(range.clone()).unwrap_or_default();
        if written.starts_with('|') {
            range.start += written.find('\n').unwrap_or(written.len());
        } else {
            range.start = source.text[..range.start].trim_end_matches(' ').len();
        }
        // In any other style, the text in the file is not the text of the patch.
        if source.text[range.clone()].split_whitespace().eq(text.split_whitespace())
            && !text.contains("---")
        {
            source.yaml(
                range,
                &|_| false,
                &mut |document, findings| each_patch(document, targets_us(patch), findings, visit),
                findings,
            );
        }
    }
}

/// Calls `visit` on what one document of a patch would write to a configuration.
pub(super) fn each_patch(
    document: &Node<'_>,
    targets_us: bool,
    findings: &mut Findings,
    visit: Visit<'_>,
) {
    match document.list() {
        Some(operations) if targets_us => {
            operations.iter().filter_map(written_by).for_each(|object| visit(&object, findings))
        }
        None if document.is_map()
            && (targets_us
                || document.text_at("kind").is_some_and(|kind| means_our_kind(kind, false))) =>
        {
            visit(&without_directives(document), findings);
        }
        _ => {}
    }
}

/// The object that holds just the value of a JSON patch's `add` or `replace`.
fn written_by<'a>(operation: &Node<'a>) -> Option<Node<'a>> {
    let (path, mut node) = (operation.get("path")?, operation.get("value")?.clone());
    operation.text_at("op").filter(|op| matches!(*op, "add" | "replace"))?;
    for key in path.text()?.strip_prefix('/')?.rsplitn(16, '/') {
        let data = match key == "-" || key.parse::<usize>().is_ok() {
            true => Data::List([node].into()),
            false => {
                let key = Cow::Owned(key.replace("~1", "/").replace("~0", "~"));
                Data::Map([Entry { key, key_span: path.span, value: node }].into())
            }
        };
        node = Node { data, span: path.span };
    }
    Some(node)
}

/// Leaves out `$patch` and its like, which kustomize consumes.
fn without_directives<'a>(node: &Node<'a>) -> Node<'a> {
    let entries = node.entries().iter().filter(|entry| !entry.key.starts_with('$'));
    let entries =
        entries.map(|entry| Entry { value: without_directives(&entry.value), ..entry.clone() });
    if node.is_map() {
        Node { data: Data::Map(entries.collect()), span: node.span }
    } else {
        node.clone()
    }
}

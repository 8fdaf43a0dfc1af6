//! Judges what a patch would write to a configuration, or to the flags of a workload.

use super::cluster::Enforced;
use super::kustomize::{inline_patches, replaced_paths, transformer_file};
use super::nested::passed_through;
use super::relevance::{mentions_us, names_our_things};
use super::target::{Aim, Target};
use crate::document::manifest::Source;
use crate::document::{Data, Entry, Node};
use crate::model::{COMPONENT_LABEL, COMPONENTS, Component, FIELDS, NAME_LABEL, SECTIONS};
use crate::ops::releases::{is_application_set, patched_settings};
use crate::ops::workloads;
use crate::report::{Code, Diagnostic, Findings, Severity, Span};
use crate::syntax::spelling::certainly;

const CONTAINERS: [&str; 4] = ["spec", "template", "spec", "containers"];

/// Reads the patches of one file.
pub(super) struct Patches<'r> {
    enforced: &'r Enforced,
    source: &'r Source<'r>,
    /// The file went into rendered text, and is searched for that text's faults.
    is_origin: bool,
    /// Whether any patch was ours.
    pub(super) held: bool,
}

impl<'r> Patches<'r> {
    pub(super) fn new(enforced: &'r Enforced, source: &'r Source<'r>, is_origin: bool) -> Self {
        Self { enforced, source, is_origin, held: false }
    }

    /// Judges the patches that are written out in `object`.
    pub(super) fn within(&mut self, object: &Node<'_>, findings: &mut Findings) {
        for path in replaced_paths(object) {
            self.not_rendered("a replacement writes this value", path.span, findings);
        }
        if let Some(path) = transformer_file(object) {
            self.not_rendered("a transformer applies this file", path.span, findings);
        }
        if let Some(value) = passed_through(object) {
            self.not_rendered("a chart or another tool unpacks this value", value.span, findings);
        }
        for (patch, target) in inline_patches(object) {
            let Some(text) = patch.text() else {
                self.document(patch, target, findings);
                continue;
            };
            let is_ours = target.config == Aim::Certain || names_our_things(text);
            if is_ours && is_application_set(object) && text.contains("{{") {
                self.not_rendered("this patch is a template", patch.span, findings);
            } else if is_ours || target.config == Aim::Likely || mentions_us(text.as_bytes()) {
                // Someone else's patch need not parse.
                let (errors, mut others) = (findings.errors(), Findings::default());
                let documents =
                    self.source.embedded(patch, if is_ours { findings } else { &mut others });
                findings.shared.append(&mut others.shared);
                self.held |= findings.errors() > errors;
                documents.iter().for_each(|document| self.document(document, target, findings));
            }
        }
    }

    /// Judges one document of a patch: a list of operations, or an object to merge.
    pub(super) fn document(
        &mut self,
        document: &Node<'_>,
        target: Target,
        findings: &mut Findings,
    ) {
        let Some(operations) = document.list() else {
            for patch in
                [document].into_iter().chain(document.list_at("items")).filter(|it| it.is_map())
            {
                let named = Target::named_by(patch);
                // A target overrides the patch's own name, but our kind is never written by chance.
                let workload = if target.is_stated { target.workload } else { named.workload };
                self.written(
                    &[without_directives(patch)],
                    Target { workload, ..target.or(named) },
                    findings,
                );
            }
            return;
        };
        let mut target = if target.is_stated { target } else { Target::UNKNOWN };
        let mut written = Vec::new();
        for operation in operations {
            let Some((path, pointer)) = operation.get("path").and_then(|it| Some((it, it.text()?)))
            else {
                continue;
            };
            // Any container but the first may well be a sidecar.
            if pointer
                .split_once("/containers/")
                .is_some_and(|(_, rest)| rest.starts_with(|c| matches!(c, '1'..='9')))
            {
                target.workload = target.workload.min(Aim::Possible);
            }
            match (operation.text_at("op"), operation.entry("value")) {
                (Some("add" | "replace"), Some(value)) => {
                    written.extend(holding(value, pointer, path.span))
                }
                (Some("copy" | "move"), _)
                    if target.config == Aim::Certain && pointer.starts_with("/spec") =>
                {
                    self.not_rendered(
                        "this operation takes its value from elsewhere",
                        path.span,
                        findings,
                    );
                }
                _ => {}
            }
        }
        self.written(&written, target, findings);
    }

    fn written(&mut self, objects: &[Node<'_>], target: Target, findings: &mut Findings) {
        for object in objects {
            let spec = || object.get("spec").map(Node::entries).unwrap_or_default();
            let is_config = match target.config {
                Aim::Certain => true,
                Aim::Likely
                    if spec().iter().any(|entry| certainly(&entry.key, SECTIONS).is_some()) =>
                {
                    true
                }
                Aim::Likely | Aim::Possible => has_our_field(spec(), 1),
                Aim::Elsewhere => false,
            };
            if is_config && !findings.is_full() {
                self.held = true;
                self.enforced.judge(object, true, findings);
                if self.is_origin {
                    self.enforced.judge_name(object, findings);
                }
            } else if let Some(settings) = patched_settings(object) {
                self.not_rendered("this patch changes the limits", settings.span, findings);
            }
        }
        if target.workload != Aim::Elsewhere {
            COMPONENTS
                .iter()
                .for_each(|component| self.flags(objects, component, target.workload, findings));
        }
    }

    /// Judges the words that `objects` give to the component's own container.
    fn flags(
        &mut self,
        objects: &[Node<'_>],
        component: &Component,
        aim: Aim,
        findings: &mut Findings,
    ) {
        let containers = objects.iter().filter_map(|it| it.at(&CONTAINERS)?.list()).flatten();
        let own = containers
            .filter(|it| it.text_at("name").is_none_or(|name| name == component.container));
        let is_named = own.clone().any(|it| it.get("name").is_some());
        let words = own.flat_map(|it| it.list_at("command").iter().chain(it.list_at("args")));
        let object = match objects {
            [whole] if self.is_origin && workloads::read(whole).is_some() => whole.clone(),
            _ => workload_with(words.cloned().collect(), component),
        };
        if !object.has_text(&|word| FIELDS.iter().any(|field| word.contains(field.flag))) {
            return;
        }
        self.held = true;
        let mut found = Findings::default();
        self.enforced.judge_flags(&object, component.workload_kind.kind(), &mut found);
        // A container that is given by its position may be the other component's.
        let is_own = |fault: &Diagnostic| {
            is_named || component.fields().any(|field| field.path() == fault.path)
        };
        for mut fault in found.into_vec().into_iter().filter(is_own) {
            if aim != Aim::Certain && !self.is_origin {
                fault.message =
                    format!("if this patch applies to bootc-operator: {}", fault.message);
                fault.severity = Severity::Warning;
            }
            findings.push(fault);
        }
    }

    fn not_rendered(&mut self, cause: &str, span: Span, findings: &mut Findings) {
        self.held = true;
        let warning = Diagnostic::warning(
            Code::NotRendered,
            format!("{cause}, so the result was not checked"),
        );
        findings.push(
            warning.help("check what it renders to, as with bootc-config check -k DIR").at(span),
        );
    }
}

fn has_our_field(entries: &[Entry<'_>], depth: usize) -> bool {
    entries.iter().any(|entry| {
        FIELDS.iter().any(|field| certainly(&entry.key, &[field.key]).is_some())
            || depth > 0 && has_our_field(entry.value.entries(), depth - 1)
    })
}

/// A workload of `component` whose one container has `words`.
fn workload_with<'a>(words: Vec<Node<'a>>, component: &Component) -> Node<'a> {
    let node = |data| Node { data, span: Span::default() };
    let container = node(Data::Null).with(&["args"], node(Data::List(words.into())));
    let workload = node(Data::Null).with(&CONTAINERS, node(Data::List([container].into())));
    [NAME_LABEL, (COMPONENT_LABEL, component.key)].into_iter().fold(
        workload,
        |workload, (label, value)| {
            workload.with(
                &["spec", "template", "metadata", "labels", label],
                node(Data::Text(value.into())),
            )
        },
    )
}

/// The object that holds just an operation's `value`, at its JSON pointer.
fn holding<'a>(value: &Entry<'a>, pointer: &str, span: Span) -> Option<Node<'a>> {
    let mut node = value.value.clone();
    if pointer.is_empty() {
        return Some(node);
    }
    // A key and a value that share a place are a key with no value.
    if value.emptiness("").is_some() {
        node.span = span;
    }
    for key in pointer.strip_prefix('/')?.rsplitn(16, '/') {
        let data = match key == "-" || key.parse::<usize>().is_ok() {
            true => Data::List([node].into()),
            false => {
                let key = key.replace("~1", "/").replace("~0", "~").into();
                Data::Map([Entry { key, key_span: span, value: node }].into())
            }
        };
        node = Node { data, span };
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

//! Tells from a patch's `target`, or from its own name, what it may apply to.

use regex_automata::nfa::thompson::{self, pikevm::PikeVM};
use regex_automata::util::syntax;

use crate::document::Node;
use crate::model::{COMPONENTS, NAME_LABEL};
use crate::ops::workloads;
use crate::rules::objects::means_our_kind;
use crate::rules::workload::Workload;
use crate::syntax::identity::{GROUP, KIND};

/// How sure it is that a patch applies to an object of ours.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Aim {
    #[default]
    Elsewhere,
    /// Nothing rules ours out.
    Possible,
    /// It selects a few kinds, with ours among them.
    Likely,
    Certain,
}

/// What a patch applies to. By default, that is whatever the patch itself names.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Target {
    pub(crate) config: Aim,
    pub(crate) workload: Aim,
    pub(super) is_stated: bool,
}

impl Target {
    /// One that names our kind.
    pub const CONFIG: Self =
        Self { config: Aim::Certain, workload: Aim::Elsewhere, is_stated: true };
    /// That of operations for which none is stated among the inputs.
    pub(super) const UNKNOWN: Self =
        Self { config: Aim::Possible, workload: Aim::Possible, is_stated: false };

    pub(super) fn read(selector: &Node<'_>) -> Self {
        let text = |key| selector.text_at(key).filter(|text| !text.is_empty());
        let (group, kind) = (text("group"), text("kind"));
        let config = match kind {
            Some(kind) if means_our_kind(kind, false) => Aim::Certain,
            _ if !matches(group, GROUP) || !matches(kind, KIND) => Aim::Elsewhere,
            _ if matches(group, "apps") && matches(kind, "Deployment") => Aim::Possible,
            Some(pattern) if pattern.contains("Bootc") && !matches(kind, "BootcNodePool") => {
                Aim::Certain
            }
            _ => Aim::Likely,
        };
        let has_our_label = text("labelSelector").is_some_and(|it| it.contains(NAME_LABEL.1));
        let workload = match matches(group, "apps") {
            true => workload(kind, text("name"), has_our_label),
            false => Aim::Elsewhere,
        };
        Self { config, workload, is_stated: true }
    }

    /// That of a merge patch, which names an object.
    pub(super) fn named_by(patch: &Node<'_>) -> Self {
        let Some(kind) = patch.text_at("kind") else { return Self::default() };
        let in_our_group =
            patch.text_at("apiVersion").is_some_and(|it| it.split('/').next() == Some(GROUP));
        let config = if means_our_kind(kind, in_our_group) { Aim::Certain } else { Aim::Elsewhere };
        let workload = match patch.name() {
            Some(name) if Workload::is_kind(kind) => {
                workload(Some(kind), Some(name), workloads::read(patch).is_some())
            }
            _ => Aim::Elsewhere,
        };
        Self { config, workload, is_stated: false }
    }

    /// That of a patch which is listed with both.
    pub(crate) fn or(self, other: Self) -> Self {
        Self {
            config: self.config.max(other.config),
            workload: self.workload.max(other.workload),
            is_stated: self.is_stated || other.is_stated,
        }
    }
}

fn workload(kind: Option<&str>, name: Option<&str>, has_our_label: bool) -> Aim {
    let kinds = COMPONENTS.iter().filter(|component| matches(kind, component.workload_kind.kind()));
    let aims = kinds.map(|component| match name {
        _ if has_our_label || name.is_some_and(|name| name.contains(NAME_LABEL.1)) => Aim::Certain,
        // Within bootc-operator's own manifests, the name still lacks its prefix.
        _ if matches(name, component.workload)
            || name.is_some_and(|name| component.workload.ends_with(name)) =>
        {
            Aim::Possible
        }
        _ => Aim::Elsewhere,
    });
    aims.max().unwrap_or_default()
}

/// As kustomize matches: a pattern must fit the whole text. One that we cannot compile may match.
fn matches(pattern: Option<&str>, text: &str) -> bool {
    pattern.is_none_or(|pattern| {
        if pattern.len() > 1024 {
            return true;
        }
        if pattern.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-') {
            return pattern == text;
        }
        // Names are ASCII, and so are the classes of Go's patterns.
        let regex = PikeVM::builder()
            .syntax(syntax::Config::new().unicode(false).utf8(false))
            .thompson(thompson::Config::new().utf8(false).nfa_size_limit(Some(1 << 14)))
            .build(&format!("^(?:{pattern})$"));
        regex.map_or(true, |regex| regex.is_match(&mut regex.create_cache(), text))
    })
}

//! Tells which files in a folder are ours. The rest may be anything, and need not even parse.

use std::sync::LazyLock;

use memchr::memmem::Finder;
use memchr::{memchr, memchr2_iter};

use crate::document::Node;
use crate::document::manifest::Source;
use crate::model::{FIELDS, NAME_LABEL};
use crate::ops::settings_file::Limits;
use crate::ops::workloads;
use crate::report::Findings;
use crate::rules::crd::Crd;
use crate::rules::objects::{self, means_our_kind};
use crate::rules::policy::POLICY_NAME;
use crate::syntax::identity::{CRD_NAME, GROUP, KIND, PLURAL};

/// Our fields and flags, which a patch can hold without naming the operator.
static WORDS: LazyLock<Vec<Finder<'static>>> = LazyLock::new(|| {
    let words = FIELDS.iter().flat_map(|field| [field.key.trim_end_matches("Seconds"), field.flag]);
    words.map(Finder::new).collect()
});

fn has_our_word(bytes: &[u8]) -> bool {
    WORDS.iter().any(|word| word.find(bytes).is_some())
}

/// Whether a file can be ours at all. Nearly every file of a repository stops here, unparsed.
pub(crate) fn mentions_us(bytes: &[u8]) -> bool {
    let has_word = |bytes: &[u8]| {
        let is_name = |at: usize| {
            bytes.get(at..at + 5).is_some_and(|word| word.eq_ignore_ascii_case(b"bootc"))
        };
        memchr2_iter(b'b', b'B', bytes).any(is_name) || has_our_word(bytes)
    };
    // In UTF-16 and UTF-32, zeros stand between the letters.
    has_word(bytes)
        || memchr(0, bytes).is_some()
            && has_word(&bytes.iter().copied().filter(|byte| *byte != 0).collect::<Vec<_>>())
}

/// Whether `text` has our kind, one of our fields or one of our flags.
pub(super) fn names_our_things(text: &str) -> bool {
    text.contains(KIND) || has_our_word(text.as_bytes())
}

/// Whether an object of another kind bears on the verdict.
pub(super) fn concerns_us(object: &Node<'_>) -> bool {
    Crd::is_ours(object) || Limits::are_in(object) || workloads::read(object).is_some()
}

/// Whether a file holds a configuration, something meant as one, or an object that concerns us.
pub(super) fn is_ours(source: &Source<'_>) -> bool {
    let (mut ours, mut has_text) = (false, false);
    let faults = source.read(&|_| false, &mut |document, _| {
        has_text |= document.text().is_some();
        for node in document.list().unwrap_or(std::slice::from_ref(document)) {
            objects::each(node, &mut Findings::default(), &mut |object, is_config, _| {
                ours |= is_config || lacks_only_its_kind(object) || concerns_us(object);
            });
        }
    });
    ours || (has_text || !faults.is_empty())
        && pieces(&source.text.replace('\0', "")).any(looks_ours)
}

fn lacks_only_its_kind(object: &Node<'_>) -> bool {
    object.get("kind").is_none() && object.text_at("apiVersion").is_some_and(is_our_version)
}

fn is_our_version(text: &str) -> bool {
    text.split('/').next() == Some(GROUP)
}

/// Cuts text that does not parse at each line that may be meant to part two objects.
fn pieces(text: &str) -> impl Iterator<Item = &str> {
    const MARKS: [&str; 8] =
        ["--", "...", "\u{2014}", "\u{2013}", "<<<<<<<", "|||||||", "=======", ">>>>>>>"];
    let (mut lines, mut at) = (text.split_inclusive(['\n', '\r']).peekable(), 0);
    std::iter::from_fn(move || {
        let start = at;
        at += lines.next()?.len();
        while let Some(line) =
            lines.next_if(|line| !MARKS.iter().any(|mark| line.starts_with(mark)))
        {
            at += line.len();
        }
        Some(&text[start..at])
    })
}

/// Each value of `key` in text that does not parse, and whether it belongs to an outermost object.
fn values<'t>(text: &'t str, key: &'static str) -> impl Iterator<Item = (&'t str, bool)> {
    let is_json = text.trim_start().starts_with('{') && !text.trim_start().starts_with("{{");
    let (mut top, mut is_first) = (usize::MAX, true);
    let lines = text.split(['\n', '\r']).filter(|line| !line.trim_start().starts_with('#'));
    let all = lines.flat_map(move |line| {
        let indent = line.len() - line.trim_start().len();
        if line.contains(':') && !line[indent..].starts_with("{{") {
            top = top.min(indent);
        }
        let is_top = indent == top;
        line.match_indices(key).filter_map(move |(at, _)| {
            let value =
                line[at + key.len()..].trim_start_matches(['"', '\'', ' ']).strip_prefix(':')?;
            let value = value.trim_start_matches(|c: char| !c.is_alphanumeric() && c != '{');
            let word = value.split(|c: char| !c.is_alphanumeric() && !"./".contains(c)).next()?;
            Some((word, is_top && at <= indent + 1))
        })
    });
    all.map(move |(word, is_top)| {
        (word, if is_json { std::mem::take(&mut is_first) } else { is_top })
    })
}

/// For text that does not parse: whether it plainly holds something of ours.
fn looks_ours(text: &str) -> bool {
    let outermost =
        |key| values(text, key).filter_map(|(word, is_outermost)| is_outermost.then_some(word));
    let has_our_kind = values(text, "kind").any(|(kind, _)| kind == KIND);
    // In a template, an inner object of ours is no sign that anything is amiss.
    let is_plain = !text.contains("{{");
    if is_plain
        && has_our_kind
        && values(text, "apiVersion").any(|(version, _)| is_our_version(version))
    {
        return true;
    }
    let in_our_group = outermost("apiVersion").any(is_our_version);
    let has_patches = text.contains("patch") && names_our_things(text);
    // Were these skipped, their limits would go unchecked. As templates they hold no values to check.
    let is_policy = is_plain && text.contains(PLURAL) && text.contains(POLICY_NAME);
    let is_crd = is_plain && values(text, "name").any(|(name, _)| name == CRD_NAME);
    let is_release = text.contains(POLICY_NAME);
    let has_our_flags = text.contains(NAME_LABEL.1) && has_our_word(text.as_bytes());
    let mut kinds = outermost("kind").peekable();
    if kinds.peek().is_none() {
        return in_our_group || has_patches && text.contains("patches:");
    }
    kinds.any(|kind| match kind {
        "ClusterAdmissionPolicy" => is_policy,
        "CustomResourceDefinition" => is_crd,
        "HelmRelease" | "Application" | "ApplicationSet" => is_release || has_patches,
        "Kustomization" | "Component" => has_patches,
        "Deployment" | "DaemonSet" => has_our_flags,
        "List" => has_our_kind,
        _ => means_our_kind(kind.strip_suffix("List").unwrap_or(kind), in_our_group),
    })
}

//! Tells which files in a folder are ours. The rest may be anything, and need not even parse.

use memchr::memchr2_iter;

use crate::document::Node;
use crate::document::manifest::{Source, split};
use crate::report::{Code, Diagnostic, Findings};
use crate::rules::crd::Crd;
use crate::rules::objects::{self, means_our_kind};
use crate::rules::policy::{self, POLICY_NAME};
use crate::syntax::identity::{CRD_NAME, GROUP, KIND, PLURAL};

/// Whether a file can be ours at all. Nearly every file of a repository stops here, unparsed.
pub fn mentions_us(bytes: &[u8]) -> bool {
    let has_word = |bytes: &[u8]| {
        memchr2_iter(b'b', b'B', bytes)
            .any(|at| bytes.get(at..at + 5).is_some_and(|word| word.eq_ignore_ascii_case(b"bootc")))
    };
    // In UTF-16 and UTF-32, zeros stand between the letters.
    has_word(bytes)
        || bytes.contains(&0)
            && has_word(&bytes.iter().copied().filter(|byte| *byte != 0).collect::<Vec<_>>())
}

/// Whether a file holds a configuration or something meant as one, our CRD or our policy.
pub(super) fn is_ours(source: &Source<'_>) -> bool {
    let (mut ours, mut has_text) = (false, false);
    let faults = source.read(&|_| false, &mut |document, _| {
        has_text |= document.text().is_some();
        for node in document.list().unwrap_or(std::slice::from_ref(document)) {
            objects::each(node, &mut Findings::default(), &mut |object, is_config, _| {
                ours |= is_config
                    || lacks_only_its_kind(object)
                    || Crd::is_ours(object)
                    || policy::is_ours(object);
            });
        }
    });
    if ours || faults.is_empty() && !has_text {
        return ours;
    }
    let text = source.text.replace('\0', "");
    let mut chunks = split::chunks(&text, 0).map(|chunk| chunk.unwrap_or(0..text.len()));
    chunks.any(|chunk| looks_ours(&text[chunk]))
}

fn lacks_only_its_kind(object: &Node<'_>) -> bool {
    object.get("kind").is_none() && object.text_at("apiVersion").is_some_and(is_our_version)
}

fn is_our_version(text: &str) -> bool {
    text.split('/').next() == Some(GROUP)
}

/// For a document that does not parse: whether its outermost `kind`, or else its `apiVersion`, is ours.
fn looks_ours(text: &str) -> bool {
    let lines = || text.split(['\n', '\r']).filter(|line| !line.trim_start().starts_with('#'));
    let is_json = text.trim_start().starts_with('{') && !text.trim_start().starts_with("{{");
    let indent = |line: &str| line.len() - line.trim_start().len();
    let top = lines()
        .filter(|line| line.contains(':') && !line.trim_start().starts_with("{{"))
        .map(indent)
        .min();
    // Each value of `key`, and whether it belongs to the outermost object.
    let values = |key: &'static str| {
        lines().flat_map(move |line| {
            line.match_indices(key).filter_map(move |(at, _)| {
                let value = line[at + key.len()..]
                    .trim_start_matches(['"', '\'', ' '])
                    .strip_prefix(':')?;
                let value = value.trim_start_matches(|c: char| !c.is_alphanumeric() && c != '{');
                let word =
                    value.split(|c: char| !c.is_alphanumeric() && !"./".contains(c)).next()?;
                Some((word, is_json || Some(indent(line)) == top && at <= indent(line) + 1))
            })
        })
    };
    let outermost = |key| values(key).find_map(|(word, is_outermost)| is_outermost.then_some(word));
    let in_our_group = outermost("apiVersion").is_some_and(is_our_version);
    match outermost("kind") {
        // Were these skipped, their limits would go unchecked. As templates they hold no values to check.
        Some("ClusterAdmissionPolicy") => {
            text.contains(PLURAL) && text.contains(POLICY_NAME) && !text.contains("{{")
        }
        Some("CustomResourceDefinition") => {
            values("name").any(|(name, _)| name == CRD_NAME) && !text.contains("{{")
        }
        Some("List") => values("kind").any(|(kind, _)| kind == KIND),
        Some(kind) => means_our_kind(kind.strip_suffix("List").unwrap_or(kind), in_our_group),
        None => in_our_group,
    }
}

/// The warning that stands for all of `found`, if those are the faults of a Helm template.
pub(super) fn as_template(source: &Source<'_>, found: &[Diagnostic]) -> Option<Diagnostic> {
    let has_bare_action = || {
        let mut lines = source.text.lines().filter(|line| !line.trim_start().starts_with('#'));
        lines.any(|line| {
            line.split_once("{{").is_some_and(|(before, _)| !before.contains(['"', '\'']))
        })
    };
    let mut errors = found.iter().filter(|fault| fault.is_error());
    let first = match errors.clone().find(|fault| fault.code == Code::Syntax) {
        Some(fault) => has_bare_action().then_some(fault),
        None => errors.find(|fault| {
            source
                .text
                .get(fault.span.range())
                .is_some_and(|text| text.lines().next().is_some_and(|line| line.contains("{{")))
        }),
    }?;
    let warning =
        Diagnostic::warning(Code::NotRendered, "this is a template, so it was not checked");
    let help = "render it, and check the result: helm template CHART | bootc-config check -";
    source.place(vec![warning.help(help).at(first.span)]).pop()
}

//! Finds the configurations in a file, and applies the rules that hold in any file.

use crate::cluster::stored::Config;
use crate::document::{Node, manifest};
use crate::model::PolicySettings;
use crate::report::{Code, Diagnostic, Findings, escape, quote};
use crate::rules::spec::{Judged, judge};
use crate::rules::{duplicates, metadata, objects, singleton};

/// The configuration in a file that stands in for a cluster, if it holds one.
pub fn config_in_file(file: &str, contents: &[u8]) -> Result<Option<Config>, Vec<Diagnostic>> {
    let (mut config, mut seen) = (None, Seen::default());
    let warnings = each_config(file, contents, &mut seen, &mut |object, findings| {
        metadata::require_name(object, findings);
        config = Some(Config::new(object, examine(object, &PolicySettings::lenient(), findings)));
    });
    let warnings = no_errors(warnings)?;
    if !seen.any_document {
        let fault =
            Diagnostic::error(Code::NoInput, format!("{} holds no document", escape(file, 1024)));
        return Err(vec![
            fault.help("check the command that wrote it; to take the defaults, give an empty List"),
        ]);
    }
    Ok(config.map(|config| Config { warnings, ..config }))
}

pub(crate) fn no_errors(found: Vec<Diagnostic>) -> Result<Vec<Diagnostic>, Vec<Diagnostic>> {
    if found.iter().any(Diagnostic::is_error) { Err(found) } else { Ok(found) }
}

/// What the files of one cluster have held so far.
#[derive(Debug, Default)]
pub(crate) struct Seen {
    /// Describes the first configuration, beside which any other is a fault.
    first: Option<String>,
    any_document: bool,
}

pub(crate) fn each_config(
    file: &str,
    contents: &[u8],
    seen: &mut Seen,
    visit: &mut dyn FnMut(&Node<'_>, &mut Findings),
) -> Vec<Diagnostic> {
    manifest::read(file, contents, objects::is_irrelevant, &mut |document, findings| {
        seen.any_document |= !document.is_null();
        objects::configurations(document, findings, &mut |object, findings| {
            if findings.is_full() {
                return;
            }
            visit(object, findings);
            let name = object.name().map_or_else(|| "one with no name".into(), quote);
            match &seen.first {
                None => seen.first = Some(format!("{name} in {}", escape(file, 1024))),
                Some(first) => {
                    let place = object.get("metadata").and_then(|metadata| metadata.get("name"));
                    let fault = singleton::second(&format!("{name} is a second, after {first}"));
                    findings
                        .push(fault.help("merge them into one").at(place.unwrap_or(object).span));
                }
            }
        });
    })
}

/// The rules that hold for a configuration in any file.
pub(crate) fn examine(
    object: &Node<'_>,
    settings: &PolicySettings,
    findings: &mut Findings,
) -> Judged {
    duplicates::check(object, "", findings);
    metadata::check(object, findings);
    judge(object, None, settings, findings)
}

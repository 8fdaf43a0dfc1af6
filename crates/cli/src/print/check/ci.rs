//! A report as GitHub's annotations and as SARIF.

use std::path::{Path, PathBuf};

use bootc_config::internal::{check::Outcome, files::UNNAMED_INPUT, text::escape};
use bootc_config::{Code, Diagnostic, Location};
use serde_json::{Value, json};

use crate::print::title;
use crate::read::files::roots::from_checkout;

/// Standard input has only a name.
fn file(at: &Location) -> PathBuf {
    at.path.as_deref().map_or_else(|| at.file.clone().into(), from_checkout)
}

/// All that a diagnostic says, for a tool that shows one text.
fn full_text(diagnostic: &Diagnostic) -> String {
    let template = diagnostic
        .location
        .iter()
        .flat_map(|at| &at.template)
        .map(|name| format!("\nrendered from {name}"));
    let help = diagnostic.help.iter().map(|help| format!("\nhelp: {help}"));
    title(diagnostic) + &template.chain(help).collect::<String>()
}

fn level(diagnostic: &Diagnostic) -> &'static str {
    if diagnostic.is_error() { "error" } else { "warning" }
}

/// Each diagnostic as a workflow command, which GitHub shows on the line of a pull request.
pub fn github(outcome: &Outcome) -> String {
    let data = |text: &str| text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A");
    let render = |diagnostic: &Diagnostic| {
        let own = diagnostic.location.as_ref().map(|at| (file(at), at.line, at.column));
        let rendered =
            own.as_ref().and(outcome.anchor(diagnostic)).map(|path| (from_checkout(path), 1, 1));
        let place = rendered.or(own).map(|(path, line, column)| {
            let file = data(&escape(&path.to_string_lossy(), 1024))
                .replace(':', "%3A")
                .replace(',', "%2C");
            format!("file={file},line={line},col={column},")
        });
        let (place, message) = (place.unwrap_or_default(), data(&full_text(diagnostic)));
        format!("::{} {place}title={}::{message}\n", level(diagnostic), diagnostic.code)
    };
    outcome.report.diagnostics.iter().map(render).collect()
}

/// SARIF 2.1.0.
pub fn sarif(outcome: &Outcome, has_run: bool) -> Value {
    let report = &outcome.report;
    let used =
        Code::ALL.iter().filter(|(code, _)| report.diagnostics.iter().any(|it| it.code == *code));
    let rules: Value = used
        .map(|(code, meaning)| json!({"id": code, "shortDescription": {"text": meaning.trim()}}))
        .collect();
    json!({
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {"name": "bootc-config", "version": env!("CARGO_PKG_VERSION"), "rules": rules}},
            "invocations": [{"executionSuccessful": has_run}],
            "columnKind": "unicodeCodePoints",
            "results": report.diagnostics.iter().map(|it| result(it, outcome.anchor(it))).collect::<Value>(),
        }],
    })
}

fn artifact(path: &Path) -> Value {
    let encode =
        |part| form_urlencoded::byte_serialize(part).collect::<String>().replace('+', "%20");
    let parts: Vec<_> =
        path.as_os_str().as_encoded_bytes().split(|byte| *byte == b'/').map(encode).collect();
    json!({"uri": format!("{}{}", if path.is_absolute() { "file://" } else { "" }, parts.join("/"))})
}

/// GitHub refuses the whole file if one result has no location, so such a one is put at `anchor`.
fn result(diagnostic: &Diagnostic, anchor: Option<&Path>) -> Value {
    let region = |at: &Location| json!({"startLine": at.line, "startColumn": at.column, "endLine": at.end_line, "endColumn": at.end_column});
    let place = |at: &Location| json!([{"physicalLocation": {"artifactLocation": artifact(&file(at)), "region": region(at)}}]);
    // In a message, square brackets make a link.
    let text = full_text(diagnostic).replace('[', "\\[").replace(']', "\\]");
    let mut result =
        json!({"ruleId": diagnostic.code, "level": level(diagnostic), "message": {"text": text}});
    let (Some(at), None) = (&diagnostic.location, anchor) else {
        let file = anchor.map_or_else(|| UNNAMED_INPUT.into(), from_checkout);
        result["locations"] = json!([{"physicalLocation": {"artifactLocation": artifact(&file), "region": {"startLine": 1}}}]);
        return result;
    };
    result["locations"] = place(at);
    if let Some(related) = &at.related {
        result["relatedLocations"] = place(related);
    }
    if let Some(text) = &at.replacement {
        let change = json!({"artifactLocation": artifact(&file(at)), "replacements": [{"deletedRegion": region(at), "insertedContent": {"text": text}}]});
        result["fixes"] = json!([{"description": {"text": format!("Write {text}")}, "artifactChanges": [change]}]);
    }
    result
}

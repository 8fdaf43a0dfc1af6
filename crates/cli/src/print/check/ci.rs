//! A report as GitHub's annotations and as SARIF.

use bootc_config::internal::text::escape;
use bootc_config::{Code, Diagnostic, Location, Report};
use serde_json::{Value, json};

use crate::print::title;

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
pub fn github(diagnostics: &[Diagnostic]) -> String {
    let data = |text: &str| text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A");
    let render = |diagnostic: &Diagnostic| {
        let place = diagnostic.location.as_ref().map(|at| {
            let file = data(&escape(at.file.trim_start_matches("./"), 1024))
                .replace(':', "%3A")
                .replace(',', "%2C");
            format!("file={file},line={},col={},", at.line, at.column)
        });
        let (place, message) = (place.unwrap_or_default(), data(&full_text(diagnostic)));
        format!("::{} {place}title={}::{message}\n", level(diagnostic), diagnostic.code)
    };
    diagnostics.iter().map(render).collect()
}

/// SARIF 2.1.0.
pub fn sarif(report: &Report, has_run: bool) -> Value {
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
            "results": report.diagnostics.iter().map(result).collect::<Value>(),
        }],
    })
}

fn result(diagnostic: &Diagnostic) -> Value {
    let artifact = |at: &Location| {
        let encode = |part: &str| {
            form_urlencoded::byte_serialize(part.as_bytes()).collect::<String>().replace('+', "%20")
        };
        let path =
            at.file.trim_start_matches("./").split('/').map(encode).collect::<Vec<_>>().join("/");
        json!({"uri": if path.starts_with('/') { format!("file://{path}") } else { path }})
    };
    let region = |at: &Location| json!({"startLine": at.line, "startColumn": at.column, "endLine": at.end_line, "endColumn": at.end_column});
    let place = |at: &Location| json!([{"physicalLocation": {"artifactLocation": artifact(at), "region": region(at)}}]);
    // In a message, square brackets make a link.
    let text = full_text(diagnostic).replace('[', "\\[").replace(']', "\\]");
    let mut result =
        json!({"ruleId": diagnostic.code, "level": level(diagnostic), "message": {"text": text}});
    let Some(at) = &diagnostic.location else { return result };
    result["locations"] = place(at);
    if let Some(related) = &at.related {
        result["relatedLocations"] = place(related);
    }
    if let Some(text) = &at.replacement {
        let change = json!({"artifactLocation": artifact(at), "replacements": [{"deletedRegion": region(at), "insertedContent": {"text": text}}]});
        result["fixes"] = json!([{"description": {"text": format!("Write {text}")}, "artifactChanges": [change]}]);
    }
    result
}

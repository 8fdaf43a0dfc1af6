//! The result of one check.

use bootc_config::Diagnostic;
use clap::builder::styling::AnsiColor;
use serde::Serialize;

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Ok,
    Warning,
    Fault,
    /// The check could not be made.
    Unknown,
}

#[derive(Serialize)]
pub struct Finding {
    pub id: String,
    pub status: Status,
    message: String,
    /// What to do, in words.
    help: Option<String>,
    /// A shell command that does it.
    fix: Option<String>,
}

impl Status {
    pub fn of(self, id: &str, message: impl Into<String>) -> Finding {
        Finding { id: id.into(), status: self, message: message.into(), help: None, fix: None }
    }
}

impl Finding {
    pub fn unknown(id: &str, faults: &[Diagnostic]) -> Self {
        let causes: Vec<_> = faults.iter().map(|fault| fault.message.as_str()).collect();
        Status::Unknown.of(id, causes.join("; "))
    }

    pub fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    pub fn fix(self, command: impl Into<String>) -> Self {
        Self { fix: Some(command.into()), ..self }
    }
}

pub fn text(findings: &[Finding]) -> String {
    let width = findings.iter().map(|finding| finding.id.len()).max().unwrap_or(0);
    let mut text = String::new();
    for finding in findings {
        let (label, colour) = match finding.status {
            Status::Ok => ("ok", AnsiColor::Green),
            Status::Warning => ("warning", AnsiColor::Yellow),
            Status::Fault => ("fault", AnsiColor::Red),
            Status::Unknown => ("unknown", AnsiColor::Magenta),
        };
        let style = colour.on_default().bold();
        text += &format!("{style}{label:7}{style:#}  {:width$}  {}\n", finding.id, finding.message);
        text.extend(finding.help.iter().map(|help| format!("         help: {help}\n")));
        text.extend(finding.fix.iter().map(|fix| format!("         fix: {fix}\n")));
    }
    text
}

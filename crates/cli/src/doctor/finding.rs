//! The result of one check.

use bootc_config::Diagnostic;
use clap::builder::styling::AnsiColor;
use serde::Serialize;

use crate::cluster::access::Access;

/// From the best to the worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Ok,
    /// The check could not be made.
    Unknown,
    Warning,
    Fault,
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

    /// Says that the finding rests on a guess. Where the guess stands for something that could not be
    /// seen, it is no evidence of health.
    pub fn assuming(self, guess: &str, is_blind: bool) -> Self {
        let status =
            if is_blind && self.status == Status::Ok { Status::Unknown } else { self.status };
        Self { status, message: format!("{} ({guess})", self.message), ..self }
    }

    pub fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    pub fn fix(self, command: impl Into<String>) -> Self {
        Self { fix: Some(command.into()), ..self }
    }
}

/// One finding for each check, which is as bad as the worst of its parts and says what is not ok.
pub fn merged(mut parts: Vec<Finding>) -> Vec<Finding> {
    let mut checks = Vec::new();
    while let Some(id) = parts.first().map(|part| part.id.clone()) {
        let mut own: Vec<_> = parts.extract_if(.., |part| part.id == id).collect();
        own.sort_by_key(|part| std::cmp::Reverse(part.status));
        let status = own[0].status;
        own.retain(|part| status == Status::Ok || part.status != Status::Ok);
        let join = |text: fn(&Finding) -> Option<&String>, separator: &str| {
            let mut texts: Vec<_> = own.iter().filter_map(text).map(String::as_str).collect();
            texts.dedup();
            Some(texts.join(separator)).filter(|joined| !joined.is_empty())
        };
        let message = join(|part| Some(&part.message), "; ").unwrap_or_default();
        checks.push(Finding {
            id,
            status,
            message,
            help: join(|part| part.help.as_ref(), "; "),
            fix: join(|part| part.fix.as_ref(), " && "),
        });
    }
    checks
}

/// `harm` says what goes wrong when a verb is missing.
pub fn of_access(id: &str, access: &Access, harm: &str, kubectl: &str) -> Finding {
    match &access.missing {
        Ok(missing) if missing.is_empty() => {
            Status::Ok.of(id, format!("{} may {}", access.who(), access.needed.join(", ")))
        }
        Ok(missing) => Status::Fault
            .of(id, format!("{} may not {}, so {harm}", access.who(), missing.join(", ")))
            .fix(access.grant(kubectl)),
        Err(faults) => Finding::unknown(id, faults),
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

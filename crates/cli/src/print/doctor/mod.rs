//! `doctor`'s report.

mod policy;
mod resource;
#[cfg(test)]
mod tests;
mod workloads;

use clap::ValueEnum;
use clap::builder::styling::AnsiColor;
use serde::Serialize;

use super::causes;
use super::shell::Aim;
use super::workloads::{grant, who};
use crate::judge::doctor::{Check, Fact, Finding, Remark, Status};
use crate::snapshot::{Access, Snapshot};

/// One check, which is as bad as the worst of its findings and says what is not ok.
#[derive(Debug, Serialize)]
pub struct Line {
    id: Check,
    status: Status,
    #[serde(flatten)]
    words: Words,
}

#[derive(Debug, Default, Serialize)]
struct Words {
    message: String,
    /// What to do, in words.
    help: Option<String>,
    /// A shell command that does it.
    fix: Option<String>,
}

fn say(message: impl Into<String>) -> Words {
    Words { message: message.into(), ..Words::default() }
}

impl Words {
    fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    fn fix(self, command: impl Into<String>) -> Self {
        Self { fix: Some(command.into()), ..self }
    }
}

pub fn lines(findings: &[Finding<'_>], cluster: &Snapshot, aim: &Aim) -> Vec<Line> {
    let line = |own: &[Finding<'_>]| {
        let Finding { check, status, .. } = own[0];
        let shown = own.iter().filter(|it| status == Status::Ok || it.status != Status::Ok);
        let all: Vec<_> = shown.map(|finding| words(finding, cluster, aim)).collect();
        let join = |text: fn(&Words) -> Option<&String>, separator: &str| {
            let mut texts: Vec<_> = all.iter().filter_map(text).map(String::as_str).collect();
            texts.dedup();
            Some(texts.join(separator)).filter(|joined| !joined.is_empty())
        };
        let message = join(|it| Some(&it.message), "; ").unwrap_or_default();
        let (help, fix) = (join(|it| it.help.as_ref(), "; "), join(|it| it.fix.as_ref(), " && "));
        Line { id: check, status, words: Words { message, help, fix } }
    };
    findings.chunk_by(|a, b| a.check == b.check).map(line).collect()
}

fn words(finding: &Finding<'_>, cluster: &Snapshot, aim: &Aim) -> Words {
    let mut words = match &finding.fact {
        Fact::Unread(faults) => say(causes(faults)),
        Fact::Access(own) => access(finding, own, aim),
        Fact::Resource(fact) => resource::resource(fact, aim),
        Fact::Limits(fact) => resource::limits(fact),
        Fact::Workloads(fact) => workloads::workloads(fact, cluster, aim),
        Fact::Pods(fact) => workloads::pods(fact, cluster, aim),
        Fact::Policy(fact) => policy::policy(fact, finding.check, aim),
        Fact::Probe(fact) => policy::probe(fact),
    };
    for remark in &finding.remarks {
        words.message += &match remark {
            Remark::NoWorkloadSeen => " (this account is assumed, as no workload was seen)".into(),
            Remark::NoPolicyServerSeen => {
                " (this account is assumed, as the policy server was not seen)".into()
            }
            Remark::NothingToCompare => " (so it is not known what a new pod would load)".into(),
            Remark::Of(workload) => format!(" ({})", workload.id),
        };
    }
    words
}

fn access(finding: &Finding<'_>, access: &Access, aim: &Aim) -> Words {
    let (who, missing) = (who(access), access.missing.as_deref().unwrap_or_default().join(", "));
    let harm = match finding.check {
        _ if missing.is_empty() => return say(format!("{who} may {}", access.needed.join(", "))),
        // It may be the wrong account, which must not be granted anything.
        _ if finding.status == Status::Unknown => return say(format!("{who} may not {missing}")),
        Check::ControllerAccess => "the controller cannot start",
        Check::DaemonAccess => "the daemon cannot start",
        Check::AuditScannerAccess => "audits silently skip configurations",
        _ => "the policy may hang, or silently admit a second configuration",
    };
    say(format!("{who} may not {missing}, so {harm}")).fix(grant(aim, access))
}

fn name(check: &Check) -> String {
    check.to_possible_value().map(|value| value.get_name().into()).unwrap_or_default()
}

pub fn text(lines: &[Line], skipped: &[Check]) -> String {
    let width = lines.iter().map(|line| name(&line.id).len()).max().unwrap_or(0);
    let mut text = String::new();
    for Line { id, status, words } in lines {
        let (label, colour) = match status {
            Status::Ok => ("ok", AnsiColor::Green),
            Status::Warning => ("warning", AnsiColor::Yellow),
            Status::Fault => ("fault", AnsiColor::Red),
            Status::Unknown => ("unknown", AnsiColor::Magenta),
        };
        let style = colour.on_default().bold();
        text += &format!("{style}{label:7}{style:#}  {:width$}  {}\n", name(id), words.message);
        text.extend(words.help.iter().map(|help| format!("         help: {help}\n")));
        text.extend(words.fix.iter().map(|fix| format!("         fix: {fix}\n")));
    }
    if !skipped.is_empty() {
        text += &format!("skipped  {}\n", skipped.iter().map(name).collect::<Vec<_>>().join(", "));
    }
    text
}

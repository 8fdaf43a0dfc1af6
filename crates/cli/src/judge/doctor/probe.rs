//! What the answer to a probe proves.

use bootc_config::Code;
use bootc_config::internal::text::faults_in;

use super::{Check, Finding, Status};
use crate::snapshot::{Engine, POLICY_NAME, Part, Policy, Probe};

pub struct Fact<'s>(pub Engine, pub Answer<'s>);

/// With the API server's message, where that tells more.
pub enum Answer<'s> {
    Denied(Code),
    Admitted,
    /// It reached the webhook, which is asked after the engine that it was meant for.
    GotPast,
    Unanswered(&'s str),
    DeniedByAnother(&'s str),
    DeniesEverything(&'s str),
}

/// `policy` is the one of Kubewarden's that should have answered.
pub fn finding<'s>(probe: &'s Part<Probe>, engine: Engine, policy: Option<&Policy>) -> Finding<'s> {
    let (status, answer) = match probe {
        Err(unread) => return Finding::unknown(Check::Enforcement, unread),
        Ok(Probe::Admitted) => (Status::Fault, Answer::Admitted),
        Ok(Probe::Unanswered(message)) => (Status::Fault, Answer::Unanswered(message)),
        Ok(Probe::Denied(message)) => {
            denial(message, engine, policy.map_or(POLICY_NAME, |it| &it.name))
        }
    };
    status.of(Check::Enforcement, super::Fact::Probe(Fact(engine, answer)))
}

/// The API server passes on nothing but text, so that is all there is to go by.
fn denial<'s>(message: &'s str, engine: Engine, name: &str) -> (Status, Answer<'s>) {
    let (faults, by_webhook) = (faults_in(message), message.starts_with("admission webhook"));
    // Kubewarden calls the webhook clusterwide-NAME.kubewarden.admission, or kw.cap.NAME in later
    // releases. A group's has another name, and rightly so: any of its members may have denied.
    let is_named = ["clusterwide-", "kw.cap."].iter().any(|prefix| {
        [".", "\""].iter().any(|end| message.contains(&format!("\"{prefix}{name}{end}")))
    });
    // The probe may break limits that we could not read. Such a denial shows as much as the probe's own.
    let is_verdict = |(code, path): &(Code, &str)| {
        matches!(code, Code::Probe | Code::OutOfRange | Code::RequiredName | Code::MultipleConfigs)
            && !path.starts_with("settings")
    };
    match faults.first() {
        Some(_) if engine == Engine::AdmissionPolicy && by_webhook => {
            (Status::Fault, Answer::GotPast)
        }
        _ if by_webhook != (engine == Engine::Kubewarden) || faults.is_empty() && !is_named => {
            (Status::Unknown, Answer::DeniedByAnother(message))
        }
        Some((code, _)) if faults.iter().all(is_verdict) => (Status::Ok, Answer::Denied(*code)),
        _ => (Status::Fault, Answer::DeniesEverything(message)),
    }
}

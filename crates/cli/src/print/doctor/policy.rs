//! The policies, and the probe.

use serde_json::{Value, json};

use super::{Words, say};
use crate::judge::doctor::Check;
use crate::judge::doctor::policy::{Fact, State, grant};
use crate::judge::doctor::probe::{self, Answer};
use crate::print::shell::{Aim, word};
use crate::print::{escape, summary};
use crate::snapshot::{Engine, GROUP, PLURAL, Policy, VERSION};

const SELECTS: &str = "has an objectSelector, so a configuration's labels can take it out of scope";

pub(super) fn policy(fact: &Fact<'_>, check: Check, aim: &Aim) -> Words {
    match fact {
        Fact::NoKubewarden if check == Check::Enforcement => say("Kubewarden is not installed")
            .help("nothing stops a second configuration; install our chart with Kubewarden, or with admissionPolicy.enabled=true"),
        Fact::NoKubewarden => say("Kubewarden is not installed"),
        Fact::NoKubewardenCrds => say("Kubewarden's CRDs are not installed, so there is no mode to read"),
        Fact::NoPolicy => say("no ClusterAdmissionPolicy of ours is deployed")
            .help("install the bootc-config chart, or apply the release's policy.yaml; if yours is renamed, pass --policy"),
        Fact::NoAccessNeeded => say("none is needed, as no Kubewarden policy is deployed"),
        Fact::NoLookup => say("none is needed, as clusterLookup is false"),
        Fact::Kubewarden(policy, state) => {
            let words = kubewarden(policy, state, aim);
            let group = if policy.member.is_some() { "the policy group " } else { "" };
            Words { message: format!("{group}{} {}", escape(&policy.name, 253), words.message), ..words }
        }
        Fact::Builtin(policy, state) => {
            let (name, words) = (escape(&policy.name, 253), builtin(state));
            Words { message: format!("the ValidatingAdmissionPolicy {name} {}", words.message), ..words }
        }
    }
}

fn kubewarden(policy: &Policy, state: &State<'_>, aim: &Aim) -> Words {
    let kind = if policy.member.is_some() {
        "clusteradmissionpolicygroup"
    } else {
        "clusteradmissionpolicy"
    };
    let patch = |spec: Value| {
        let (name, patch) = (word(&policy.name), word(json!({"spec": spec}).to_string()));
        format!("{} patch {kind} {name} --type merge -p {patch}", aim.kubectl())
    };
    let server = escape(&policy.server, 253);
    let logs = format!(
        "look at the newest pod of the PolicyServer {server}: one that cannot load a module or its settings exits"
    );
    match state {
        State::Denies | State::SingletonLeftToKubewarden => say("is in protect mode"),
        State::OnlyReports => {
            say("is in monitor mode, so it denies nothing").fix(patch(json!({"mode": "protect"})))
        }
        State::FailsOpen => say("admits everything while the policy server is down")
            .fix(patch(json!({"failurePolicy": "Fail"}))),
        State::Unmatched(operations) | State::Unbound(operations) => {
            let missing = json!({"apiGroups": [GROUP], "apiVersions": [VERSION], "resources": [PLURAL], "operations": operations});
            let rules: Value =
                policy.scope.rules.iter().map(|rule| json!(rule)).chain([missing]).collect();
            say(format!("has no rule for {}, so it lets those through", operations.join(" or ")))
                .fix(patch(json!({"rules": rules})))
        }
        State::SelectsObjects => say(SELECTS).fix(patch(json!({"objectSelector": null}))),
        State::BadSettings(faults) => say(format!("has bad settings: {}", summary(faults)))
            .help("correct them: the policy server will not start with these"),
        State::NoGrant => {
            let grants =
                json!({"contextAwareResources": ([&policy.grants[..], &[grant()]].concat())});
            let spec = policy
                .member
                .as_ref()
                .map_or(grants.clone(), |member| json!({"policies": {member: grants}}));
            say("lacks its context grant, so it denies every create").fix(patch(spec))
        }
        State::SingletonUnchecked => say("leaves the singleton rule unchecked")
            .help("set requiredName, or turn clusterLookup on"),
        State::NoServer => say(format!("names the PolicyServer {server}, which does not exist"))
            .help("create it, or install the policy anew with the chart's policyServer.name"),
        State::Inactive(message) => say(format!(
            "has PolicyActive false ({}), so only an old server pod can still be answering",
            escape(message, 200)
        ))
        .help(logs),
        State::NotYetActive(status) => {
            say(format!("is {}, and not yet active", escape(status, 64))).help(logs)
        }
    }
}

fn builtin(state: &State<'_>) -> Words {
    let upgrade = "upgrade the chart, which writes it anew";
    match state {
        State::OnlyReports => {
            say("has no binding that denies").help("install the chart with mode=protect")
        }
        State::FailsOpen => say("admits everything that it fails to evaluate")
            .help("install the chart with failurePolicy=Fail"),
        State::Unmatched(operations) => {
            say(format!("has no rule for {}", operations.join(" or "))).help(upgrade)
        }
        State::SelectsObjects => say(SELECTS).help(upgrade),
        State::Unbound(operations) => say(format!(
            "has a binding whose matchResources leave out {} of a configuration",
            operations.join(" or ")
        ))
        .help("remove matchResources from the binding"),
        State::BadSettings(faults) => {
            say(format!("records bad settings: {}", summary(faults))).help(upgrade)
        }
        State::SingletonLeftToKubewarden => {
            say("leaves the singleton rule to Kubewarden, as requiredName is not set")
        }
        State::SingletonUnchecked => say(
            "cannot look for a rival, so without requiredName nothing stops a second configuration",
        )
        .help("set the chart's settings.requiredName"),
        State::Denies
        | State::NoGrant
        | State::NoServer
        | State::Inactive(_)
        | State::NotYetActive(_) => say("is bound to deny"),
    }
}

pub(super) fn probe(probe::Fact(engine, answer): &probe::Fact<'_>) -> Words {
    let (who, help) = match engine {
        Engine::Kubewarden => {
            ("the policy", "look at the policy's status, and at the policy server's pods and logs")
        }
        Engine::AdmissionPolicy => {
            ("the ValidatingAdmissionPolicy", "look at it and at its binding")
        }
    };
    match answer {
        Answer::Denied(code) => say(format!("{who} denied the probe, with code {code}")),
        Answer::DeniedByAnother(message) => {
            say(format!("something else denied the probe first: {}", escape(message, 400)))
        }
        Answer::Admitted => {
            say(format!("the probe was admitted, so {who} is not in force")).help(help)
        }
        Answer::GotPast => {
            say(format!("the probe got past {who}, so it is not in force")).help(help)
        }
        Answer::Unanswered(message) => {
            say(format!("no configuration can be written: {}", escape(message, 400))).help(help)
        }
        Answer::DeniesEverything(message) => {
            say(format!("{who} denies even a valid configuration: {}", escape(message, 1000)))
                .help(help)
        }
    }
}

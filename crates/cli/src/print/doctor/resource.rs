//! The CRD, the configurations and the limits.

use serde_json::{Value, json};

use super::{Words, say};
use crate::judge::doctor::limits::{self, Whose};
use crate::judge::doctor::resource::{ARGO_OPTIONS, Fact};
use crate::print::shell::{Aim, word};
use crate::print::{escape, some_of, summary};
use crate::snapshot::{CRD_NAME, FIELDS, Precedence, Stored, VERSION};

fn quoted(object: &Stored) -> String {
    format!("\"{}\"", escape(object.name(), 253))
}

pub(super) fn resource(fact: &Fact<'_>, aim: &Aim) -> Words {
    let kubectl = aim.kubectl();
    match fact {
        Fact::NoCrd => say(format!("{CRD_NAME} is not installed"))
            .help("the chart installs it; after this fix, install the chart with --take-ownership")
            .fix(format!("bootc-config crd | {kubectl} apply -f -")),
        Fact::CrdTerminating => say(format!("{CRD_NAME} is being deleted"))
            .help("back up the configuration, and install the CRD again once it is gone"),
        Fact::CrdNotEstablished(reason) => {
            say(format!("{CRD_NAME} is not established: {}", escape(reason.unwrap_or("not yet"), 200)))
                .help("remove any other CRD that claims its names")
        }
        Fact::CrdNotServed => say(format!("{CRD_NAME} does not serve {VERSION}")).help("set served: true on that version"),
        Fact::CrdEstablished(Precedence::FlagWins) => say(format!("{CRD_NAME} is established")),
        Fact::CrdEstablished(Precedence::ResourceWins) => {
            say(format!("{CRD_NAME} is established, and is a newer design than this release implements"))
        }
        Fact::CrdPrunable(options) => {
            let value = options.iter().copied().chain(["Prune=false"]).collect::<Vec<_>>().join(",");
            let annotation = word(format!("{ARGO_OPTIONS}={value}"));
            say("Argo CD may prune the CRD, which deletes the configuration")
                .fix(format!("{kubectl} annotate --overwrite crd {CRD_NAME} {annotation}"))
        }
        Fact::NoConfig => say("no configuration, so the defaults apply"),
        Fact::OneConfig(one) => say(format!("one configuration, {}", quoted(one))),
        Fact::ConfigTerminating(one) => say(format!(
            "the only configuration, {}, is terminating, held by {}; once it is gone, each pod that restarts takes the defaults",
            quoted(one),
            escape(&one.metadata.finalizers.join(", "), 400)
        ))
        .help("save it, let its finalizers finish, and apply it again"),
        Fact::SeveralConfigs(fault, all) => {
            let Some((kept, others)) = all.split_first() else {
                return say(&fault.message).help("delete all but one");
            };
            let removal = |object: &&Stored| {
                let target = format!("{CRD_NAME} {}", word(object.name()));
                let release = format!("{kubectl} patch {target} --type merge -p '{{\"metadata\":{{\"finalizers\":null}}}}'");
                let delete = (!object.is_terminating()).then(|| format!("{kubectl} delete {target} --wait=false"));
                delete.into_iter().chain(object.metadata.finalizers.first().map(|_| release))
            };
            say(format!("{}; no workload can start", fault.message))
                .help(format!("the fix keeps {}; first save them all with: {kubectl} get {CRD_NAME} -o yaml", quoted(kept)))
                .fix(others.iter().flat_map(removal).collect::<Vec<_>>().join(" && "))
        }
        Fact::NoBadValue => say("no stored value is bad"),
        Fact::UnknownFields(object, warnings) => say(format!("{}: {}", quoted(object), summary(warnings)))
            .help("our loader ignores these; they may belong to a newer CRD"),
        Fact::BadValues(object, faults) => {
            let words = say(format!("{}: {}", quoted(object), summary(faults)));
            let bad = FIELDS.iter().filter(|field| faults.iter().any(|fault| fault.path == field.path()));
            let removals: Value = bad.map(|it| json!({"op": "remove", "path": format!("/spec/{}/{}", it.section, it.key)})).collect();
            if removals.get(0).is_none() {
                return words.help("repair it with kubectl edit");
            }
            let (name, patch) = (word(object.name()), word(removals.to_string()));
            words.help("the fix returns each bad value to its default").fix(format!("{kubectl} patch {CRD_NAME} {name} --type json -p {patch}"))
        }
        Fact::Observed(generation) => say(format!("the controller has observed generation {generation}")),
        Fact::Lags(object, observed, stored) => {
            say(format!("the controller lags: observedGeneration is {observed}, and {} is at generation {stored}", quoted(object)))
                .help("if this lasts, look at the controller's log")
        }
        Fact::ControllerNotReady(it) => {
            say(format!("the controller reports ControllerReady=False ({}): {}", escape(&it.reason, 64), escape(&it.message, 400)))
                .help("look at the controller's log")
        }
    }
}

pub(super) fn limits(fact: &limits::Fact<'_>) -> Words {
    use limits::Fact;
    let of = |whose: &Whose| match whose {
        Whose::Deployed => "the policy's settings",
        Whose::Given => "the given settings",
    };
    match fact {
        Fact::Deployed(limits) => say(format!("the deployed limits are {}", limits.join(", "))),
        Fact::Differ(deployed, given) => {
            let deployed = deployed.as_ref().map_or("none".into(), |limits| limits.join(", "));
            say(format!("the deployed limits differ from the file's: the cluster has {deployed}, and the file {}", given.join(", ")))
                .help("upgrade the chart with that file; helm upgrade without -f drops its limits")
        }
        Fact::Kept(whose) => say(format!("nothing that is stored breaks {}", of(whose))),
        Fact::BrokenByResource(whose, object, faults) => {
            say(format!("{} breaks {}: {}", quoted(object), of(whose), summary(faults)))
                .help("change the configuration, or the settings; as it is, it could not be restored from a backup")
        }
        Fact::BrokenInPods(whose, faults) => {
            say(format!("a pod would get a value that breaks {}: {}", of(whose), summary(faults)))
                .help("change that value, or the settings; until then rollout restarts nothing")
        }
        Fact::Unjudged(warnings) => say(summary(warnings)),
Fact::NewerFieldsDenied(whose, faults) => {
            let paths = some_of(faults.iter().map(|fault| &*fault.path));
            say(format!("{} would deny a change to {paths}, or its restore", of(whose))).help("set unknownFields to warn")
        }
    }
}

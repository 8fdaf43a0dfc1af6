//! The CRD and the stored configurations.

use bootc_config::internal::installed::{breaches, load};
use bootc_config::internal::resource::{CRD_NAME, FIELDS, VERSION};
use bootc_config::internal::text::{escape, summary};
use bootc_config::{Code, PolicySettings};
use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition;
use serde_json::{Value, json};

use super::Doctor;
use super::finding::{Finding, Status};
use super::guards::Guards;
use crate::cluster::resource::{Stored, at_most_one};
use crate::print::shell::word;
use crate::print::some_of;
use crate::snapshot::Faults;

pub fn crd(
    doctor: &Doctor<'_>,
    definition: &Result<Option<CustomResourceDefinition>, Faults>,
) -> Vec<Finding> {
    const ID: &str = "crd";
    const ARGO_OPTIONS: &str = "argocd.argoproj.io/sync-options";
    let kubectl = &doctor.kubectl;
    let crd = match definition {
        Ok(Some(crd)) => crd,
        Ok(None) => {
            let fault = Status::Fault.of(ID, format!("{CRD_NAME} is not installed"));
            let fault = fault.help(
                "the chart installs it; after this fix, install the chart with --take-ownership",
            );
            return vec![fault.fix(format!("bootc-config crd | {kubectl} apply -f -"))];
        }
        Err(faults) => return vec![Finding::unknown(ID, faults)],
    };
    let conditions = || crd.status.iter().flat_map(|status| &status.conditions).flatten();
    let state = if crd.metadata.deletion_timestamp.is_some() {
        Status::Fault
            .of(ID, format!("{CRD_NAME} is being deleted"))
            .help("back up the configuration, and install the CRD again once it is gone")
    } else if !conditions()
        .any(|condition| condition.type_ == "Established" && condition.status == "True")
    {
        let reason = conditions()
            .find(|condition| condition.status == "False")
            .and_then(|condition| condition.message.as_deref());
        let fault = Status::Fault.of(
            ID,
            format!("{CRD_NAME} is not established: {}", escape(reason.unwrap_or("not yet"), 200)),
        );
        fault.help("remove any other CRD that claims its names")
    } else if !crd.spec.versions.iter().any(|version| version.name == VERSION && version.served) {
        Status::Fault
            .of(ID, format!("{CRD_NAME} does not serve {VERSION}"))
            .help("set served: true on that version")
    } else if doctor.crd.as_ref().is_some_and(|crd| !crd.is_implemented()) {
        Status::Ok.of(
            ID,
            format!(
                "{CRD_NAME} is established, and is a newer design than this release implements"
            ),
        )
    } else {
        Status::Ok.of(ID, format!("{CRD_NAME} is established"))
    };
    let annotation = |key| crd.metadata.annotations.as_ref()?.get(key);
    let options = annotation(ARGO_OPTIONS);
    let is_prunable = annotation("argocd.argoproj.io/tracking-id").is_some()
        && options.is_none_or(|options| !options.contains("Prune=false"));
    let pruning = is_prunable.then(|| {
        let value: Vec<_> =
            options.map(String::as_str).into_iter().chain(["Prune=false"]).collect();
        let warning =
            Status::Warning.of(ID, "Argo CD may prune the CRD, which deletes the configuration");
        warning.fix(format!(
            "{kubectl} annotate --overwrite crd {CRD_NAME} {}",
            word(format!("{ARGO_OPTIONS}={}", value.join(",")))
        ))
    });
    [state].into_iter().chain(pruning).collect()
}

pub fn examine(
    doctor: &Doctor<'_>,
    guards: &Guards,
    proposed: Option<PolicySettings>,
) -> Vec<Finding> {
    let all = match doctor.stored.as_deref().map_err(Vec::as_slice) {
        Ok(all) => all,
        Err([fault]) if fault.code == Code::MultipleConfigs => {
            return vec![Status::Fault.of("singleton", &fault.message).help("delete all but one")];
        }
        Err(faults) => {
            return ["singleton", "values", "settings"]
                .map(|id| Finding::unknown(id, faults))
                .into();
        }
    };
    let deployed = guards.settings();
    let required_name = deployed.iter().find_map(PolicySettings::required_name);
    let mut parts =
        vec![count(doctor, all, required_name), Status::Ok.of("values", "no stored value is bad")];
    parts.extend(all.iter().filter_map(|object| values(doctor, object)));
    parts.extend(all.iter().filter_map(lag));
    match (proposed, guards.unread()) {
        (Some(proposed), _) => parts.extend(limits(all, &proposed, "the given settings")),
        (None, Some(faults)) if deployed.is_empty() => {
            parts.push(Finding::unknown("settings", faults))
        }
        (None, _) => parts.extend(
            deployed.iter().flat_map(|settings| limits(all, settings, "the policy's settings")),
        ),
    }
    parts
}

fn quoted(object: &Stored) -> String {
    format!("\"{}\"", escape(object.name(), 253))
}

fn count(doctor: &Doctor<'_>, all: &[Stored], required_name: Option<&str>) -> Finding {
    const ID: &str = "singleton";
    let fault = match at_most_one(all) {
        Ok(None) => return Status::Ok.of(ID, "no configuration, so the defaults apply"),
        Ok(Some(one)) if one.is_terminating() => {
            let finalizers =
                escape(&one.metadata.finalizers.as_deref().unwrap_or_default().join(", "), 400);
            let message = format!(
                "the only configuration, {}, is terminating, held by {finalizers}; once it is gone, each pod that restarts takes the defaults",
                quoted(one)
            );
            return Status::Fault
                .of(ID, message)
                .help("save it, let its finalizers finish, and apply it again");
        }
        Ok(Some(one)) => return Status::Ok.of(ID, format!("one configuration, {}", quoted(one))),
        Err(fault) => fault,
    };
    // The oldest is the one that running pods have read.
    let mut all: Vec<_> = all.iter().collect();
    all.sort_by_key(|object| {
        (
            object.is_terminating(),
            required_name != Some(object.name()),
            object.metadata.creation_timestamp.clone(),
        )
    });
    let kubectl = &doctor.kubectl;
    let mut steps = Vec::new();
    for object in &all[1..] {
        let target = format!("{CRD_NAME} {}", word(object.name()));
        if !object.is_terminating() {
            steps.push(format!("{kubectl} delete {target} --wait=false"));
        }
        if object.metadata.finalizers.iter().flatten().next().is_some() {
            steps.push(format!("{kubectl} patch {target} --type merge -p '{{\"metadata\":{{\"finalizers\":null}}}}'"));
        }
    }
    Status::Fault
        .of(ID, format!("{}; no workload can start", fault.message))
        .help(format!(
            "the fix keeps {}; first save them all with: {kubectl} get {CRD_NAME} -o yaml",
            quoted(all[0])
        ))
        .fix(steps.join(" && "))
}

/// What the loader would say of one object, if anything.
fn values(doctor: &Doctor<'_>, object: &Stored) -> Option<Finding> {
    const ID: &str = "values";
    let faults = match load(&object.json, doctor.crd.as_ref()) {
        Ok(config) if config.warnings.is_empty() => return None,
        Ok(config) => {
            let warning = Status::Warning
                .of(ID, format!("{}: {}", quoted(object), summary(&config.warnings)));
            return Some(warning.help("our loader ignores these; they may belong to a newer CRD"));
        }
        Err(faults) => faults,
    };
    let finding = Status::Fault.of(ID, format!("{}: {}", quoted(object), summary(&faults)));
    let bad = FIELDS.iter().filter(|field| faults.iter().any(|fault| fault.path == field.path()));
    let removals: Vec<_> = bad.map(|field| json!({"op": "remove", "path": format!("/spec/{}/{}", field.section, field.key)})).collect();
    if removals.is_empty() {
        return Some(finding.help("repair it with kubectl edit"));
    }
    let fix = format!(
        "{} patch {CRD_NAME} {} --type json -p {}",
        doctor.kubectl,
        word(object.name()),
        word(Value::from(removals).to_string())
    );
    Some(finding.help("the fix returns each bad value to its default").fix(fix))
}

/// The policy judges only what changes, so what was stored before its settings may break them.
fn limits(all: &[Stored], settings: &PolicySettings, whose: &str) -> Vec<Finding> {
    const ID: &str = "settings";
    let mut parts = vec![Status::Ok.of(ID, format!("nothing that is stored breaks {whose}"))];
    for object in all {
        let (newer, broken): (Vec<_>, Vec<_>) = breaches(&object.json, settings)
            .into_iter()
            .partition(|fault| fault.code == Code::UnknownField);
        if !broken.is_empty() {
            let fault = Status::Fault
                .of(ID, format!("{} breaks {whose}: {}", quoted(object), summary(&broken)));
            parts.push(fault.help("change the configuration, or the settings; as it is, it could not be restored from a backup"));
        }
        if !newer.is_empty() {
            let paths = some_of(newer.iter().map(|fault| &*fault.path));
            parts.push(
                Status::Warning
                    .of(ID, format!("{whose} would deny a change to {paths}, or its restore"))
                    .help("set unknownFields to warn"),
            );
        }
    }
    parts
}

/// Only some versions of bootc-operator report what they have read.
fn lag(object: &Stored) -> Option<Finding> {
    const ID: &str = "status";
    let (observed, generation) =
        (object.json.pointer("/status/observedGeneration")?.as_i64()?, object.metadata.generation?);
    if observed >= generation {
        return Some(
            Status::Ok.of(ID, format!("the controller has observed generation {generation}")),
        );
    }
    let message = format!(
        "the controller lags: observedGeneration is {observed}, and {} is at generation {generation}",
        quoted(object)
    );
    Some(Status::Warning.of(ID, message).help("if this lasts, look at the controller's log"))
}

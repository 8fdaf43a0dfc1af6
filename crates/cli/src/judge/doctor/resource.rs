//! The CRD and the stored configurations.

use bootc_config::internal::installed::load;
use bootc_config::{Code, Diagnostic};
use serde::Deserialize;

use super::{Check, Finding, Status};
use crate::snapshot::{Condition, Definition, Faults, Precedence, Snapshot, Stored, at_most_one};

pub const ARGO_OPTIONS: &str = "argocd.argoproj.io/sync-options";

pub enum Fact<'s> {
    NoCrd,
    CrdTerminating,
    /// With the server's reason.
    CrdNotEstablished(Option<&'s str>),
    CrdNotServed,
    CrdEstablished(Precedence),
    /// With the sync options that it has.
    CrdPrunable(Option<&'s str>),
    NoConfig,
    OneConfig(&'s Stored),
    ConfigTerminating(&'s Stored),
    /// The one to keep comes first. With more than a page of them, none is listed.
    SeveralConfigs(Diagnostic, Vec<&'s Stored>),
    NoBadValue,
    BadValues(&'s Stored, Faults),
    UnknownFields(&'s Stored, Faults),
    Observed(i64),
    /// The generation that was observed, and the stored one.
    Lags(&'s Stored, i64, i64),
    ControllerNotReady(Condition),
}

fn found(status: Status, check: Check, fact: Fact<'_>) -> Finding<'_> {
    status.of(check, super::Fact::Resource(fact))
}

pub fn findings(cluster: &Snapshot) -> Vec<Finding<'_>> {
    let mut all = match &cluster.definition {
        Ok(Some(definition)) => crd(definition, cluster.precedence()),
        Ok(None) => vec![found(Status::Fault, Check::Crd, Fact::NoCrd)],
        Err(unread) => vec![Finding::unknown(Check::Crd, unread)],
    };
    match &cluster.configs {
        Ok(stored) => {
            all.extend([
                singleton(cluster, stored),
                found(Status::Ok, Check::Values, Fact::NoBadValue),
            ]);
            all.extend(stored.iter().filter_map(|object| values(cluster, object)));
            all.extend(stored.iter().flat_map(status));
        }
        Err(unread)
            if let [fault] = unread.faults()
                && fault.code == Code::MultipleConfigs =>
        {
            all.push(found(
                Status::Fault,
                Check::Singleton,
                Fact::SeveralConfigs(fault.clone(), Vec::new()),
            ));
        }
        Err(unread) => {
            all.extend(
                [Check::Singleton, Check::Values, Check::Settings]
                    .map(|it| Finding::unknown(it, unread)),
            );
        }
    }
    all
}

fn crd(definition: &Definition, precedence: Precedence) -> Vec<Finding<'_>> {
    let Definition { metadata, conditions, .. } = definition;
    let (status, fact) = if metadata.deletion_timestamp.is_some() {
        (Status::Fault, Fact::CrdTerminating)
    } else if !Condition::of(conditions, "Established").is_some_and(Condition::is_true) {
        let unmet = conditions.iter().find(|condition| condition.status == "False");
        (Status::Fault, Fact::CrdNotEstablished(unmet.map(|condition| &*condition.message)))
    } else if !definition.serves_our_version {
        (Status::Fault, Fact::CrdNotServed)
    } else {
        (Status::Ok, Fact::CrdEstablished(precedence))
    };
    let options = metadata.annotations.get(ARGO_OPTIONS).map(String::as_str);
    let is_prunable = metadata.annotations.contains_key("argocd.argoproj.io/tracking-id")
        && options.is_none_or(|options| !options.contains("Prune=false"));
    let pruning =
        is_prunable.then(|| found(Status::Warning, Check::Crd, Fact::CrdPrunable(options)));
    [found(status, Check::Crd, fact)].into_iter().chain(pruning).collect()
}

fn singleton<'s>(cluster: &Snapshot, stored: &'s [Stored]) -> Finding<'s> {
    let (status, fact) = match at_most_one(stored) {
        Ok(None) => (Status::Ok, Fact::NoConfig),
        Ok(Some(one)) if one.is_terminating() => (Status::Fault, Fact::ConfigTerminating(one)),
        Ok(Some(one)) => (Status::Ok, Fact::OneConfig(one)),
        Err(mut faults) => {
            let required =
                cluster.guards.settings().find_map(|(it, _)| it.as_ref().ok()?.required_name());
            let mut all: Vec<_> = stored.iter().collect();
            // The oldest is the one that running pods have read.
            all.sort_by_key(|it| {
                (it.is_terminating(), required != Some(it.name()), it.metadata.creation_timestamp)
            });
            (Status::Fault, Fact::SeveralConfigs(faults.remove(0), all))
        }
    };
    found(status, Check::Singleton, fact)
}

/// What the loader would say of one object, if anything.
fn values<'s>(cluster: &Snapshot, object: &'s Stored) -> Option<Finding<'s>> {
    let (status, fact) = match load(&object.json, cluster.crd()) {
        Ok(config) if config.warnings.is_empty() => return None,
        Ok(config) => (Status::Warning, Fact::UnknownFields(object, config.warnings)),
        Err(faults) => (Status::Fault, Fact::BadValues(object, faults)),
    };
    Some(found(status, Check::Values, fact))
}

/// Only some versions of bootc-operator write a status.
fn status(object: &Stored) -> impl Iterator<Item = Finding<'_>> {
    let status = &object.json["status"];
    let lag = status["observedGeneration"].as_i64().zip(object.metadata.generation);
    let lag = lag.map(|(observed, stored)| match observed >= stored {
        true => (Status::Ok, Fact::Observed(stored)),
        false => (Status::Warning, Fact::Lags(object, observed, stored)),
    });
    let conditions = status["conditions"].as_array().into_iter().flatten();
    let mut conditions = conditions.filter_map(|condition| Condition::deserialize(condition).ok());
    let unready = conditions.find(|it| it.type_ == "ControllerReady" && it.status == "False");
    let unready = unready.map(|condition| (Status::Warning, Fact::ControllerNotReady(condition)));
    lag.into_iter().chain(unready).map(|(status, fact)| found(status, Check::Status, fact))
}

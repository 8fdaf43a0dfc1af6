//! Our policy in either engine, and the accounts of Kubewarden that it depends on.

use bootc_config::PolicySettings;
use serde_json::{Value, json};

use super::{Check, Finding, Remark, Status, probe};
use crate::snapshot::{
    API_VERSION, Access, AdmissionPolicy, Basis, Condition, Engine, Faults, GROUP, Guards, KIND,
    PLURAL, Policy, Probe, Rule, Scope, Server, VERSION,
};

const OPERATIONS: [&str; 2] = ["CREATE", "UPDATE"];

pub enum Fact<'s> {
    NoKubewarden,
    /// A policy server may run without them, registered by hand.
    NoKubewardenCrds,
    NoPolicy,
    NoAccessNeeded,
    NoLookup,
    Kubewarden(&'s Policy, State<'s>),
    Builtin(&'s AdmissionPolicy, State<'s>),
}

pub enum State<'s> {
    Denies,
    OnlyReports,
    FailsOpen,
    Unmatched(Vec<&'static str>),
    /// Its `objectSelector` lets a configuration out by its labels.
    SelectsObjects,
    /// No binding that denies covers every configuration for these operations.
    Unbound(Vec<&'static str>),
    BadSettings(&'s Faults),
    NoGrant,
    SingletonUnchecked,
    SingletonLeftToKubewarden,
    NoServer,
    /// With the message of its condition `PolicyActive`.
    Inactive(&'s str),
    /// With its `policyStatus`.
    NotYetActive(&'s str),
}

fn found(status: Status, check: Check, fact: Fact<'_>) -> Finding<'_> {
    status.of(check, super::Fact::Policy(fact))
}

/// The entry of `contextAwareResources` that the lookup needs.
pub fn grant() -> Value {
    json!({"apiVersion": API_VERSION, "kind": KIND})
}

pub fn findings(guards: &Guards) -> Vec<Finding<'_>> {
    let mut all = Vec::new();
    if let Ok(Some(builtin)) = &guards.admission_policy {
        let has_lookup = guards
            .policy()
            .is_some_and(|it| it.settings.as_ref().is_ok_and(PolicySettings::cluster_lookup));
        let states = of_builtin(builtin, has_lookup).into_iter();
        all.extend(
            states
                .map(|(status, state)| found(status, Check::Policy, Fact::Builtin(builtin, state))),
        );
        all.push(probe::finding(&guards.admission_policy_probe, Engine::AdmissionPolicy, None));
    }
    match &guards.server {
        Some(server) => all.extend(kubewarden(guards, server)),
        None => all.extend(
            [Check::PolicyServerAccess, Check::AuditScannerAccess]
                .map(|it| found(Status::Ok, it, Fact::NoAccessNeeded)),
        ),
    }
    all
}

fn kubewarden<'s>(guards: &'s Guards, server: &'s Server) -> Vec<Finding<'s>> {
    let policy = guards.policy();
    // With no policy in sight, a part that was not read may hold it, or show that Kubewarden is not in use.
    let unread = guards.unread().next().filter(|_| policy.is_none());
    let (serving, _) = &server.serving;
    let has_a_right =
        serving.missing.as_ref().is_ok_and(|missing| missing.len() < serving.needed.len());
    let is_answered =
        matches!(guards.kubewarden_probe, Ok(Probe::Denied(_) | Probe::Unanswered(_)));
    if matches!(guards.policies, Ok(None)) && !is_answered && !has_a_right {
        let absent = |check| found(Status::Warning, check, Fact::NoKubewarden);
        let guarding =
            |check| unread.map_or(absent(check), |unread| Finding::unknown(check, unread));
        let accounts = [Check::PolicyServerAccess, Check::AuditScannerAccess].map(absent);
        return accounts
            .into_iter()
            .chain([Check::Policy, Check::Enforcement].map(guarding))
            .collect();
    }

    let access = |check, (access, basis): &'s (Access, Basis)| {
        let finding = Finding::of_access(check, access);
        let is_unread = *basis == Basis::Guessed || unread.is_some() && access.is_denied();
        if *basis == Basis::Known { finding } else { finding.remark(Remark::NoPolicyServerSeen) }
            .unknown_if(is_unread)
    };
    let has_no_lookup =
        policy.is_some_and(|it| it.settings.as_ref().is_ok_and(|it| !it.cluster_lookup()));
    let is_admitted = matches!(guards.kubewarden_probe, Ok(Probe::Admitted));
    let mut all = vec![
        match has_no_lookup {
            true => found(Status::Ok, Check::PolicyServerAccess, Fact::NoLookup),
            false => access(Check::PolicyServerAccess, &server.serving),
        },
        access(Check::AuditScannerAccess, &server.scanning),
        match unread.filter(|_| is_admitted) {
            Some(unread) => Finding::unknown(Check::Enforcement, unread),
            None => probe::finding(&guards.kubewarden_probe, Engine::Kubewarden, policy),
        },
    ];
    match (policy, unread, &guards.policies) {
        (Some(policy), ..) => {
            let states = of_kubewarden(policy, server.is_missing).into_iter();
            all.extend(states.map(|(status, state)| {
                found(status, Check::Policy, Fact::Kubewarden(policy, state))
            }));
        }
        (None, Some(unread), _) => all.push(Finding::unknown(Check::Policy, unread)),
        (None, None, Ok(None)) => {
            all.push(found(Status::Warning, Check::Policy, Fact::NoKubewardenCrds))
        }
        (None, None, _) => all.push(found(Status::Fault, Check::Policy, Fact::NoPolicy)),
    }
    all
}

/// What both engines can get wrong.
fn of_either<'s>(denies: bool, fails_open: bool, scope: &Scope) -> Vec<(Status, State<'s>)> {
    let unmatched: Vec<_> = OPERATIONS.into_iter().filter(|it| !has_rule(scope, it)).collect();
    let all = [
        Some((Status::Ok, State::Denies)),
        (!denies).then_some((Status::Fault, State::OnlyReports)),
        (!unmatched.is_empty()).then_some((Status::Fault, State::Unmatched(unmatched))),
        scope.selects_objects.then_some((Status::Fault, State::SelectsObjects)),
        fails_open.then_some((Status::Warning, State::FailsOpen)),
    ];
    all.into_iter().flatten().collect()
}

fn of_kubewarden(policy: &Policy, lacks_server: bool) -> Vec<(Status, State<'_>)> {
    let mut all = of_either(policy.denies, policy.fails_open, &policy.scope);
    all.extend(match &policy.settings {
        Err(faults) => Some((Status::Fault, State::BadSettings(faults))),
        Ok(it) if it.cluster_lookup() => {
            (!policy.grants.contains(&grant())).then_some((Status::Fault, State::NoGrant))
        }
        Ok(it) => {
            it.required_name().is_none().then_some((Status::Warning, State::SingletonUnchecked))
        }
    });
    let inactive = Condition::of(&policy.conditions, "PolicyActive").filter(|it| !it.is_true());
    let reported = match policy.status.as_deref() {
        _ if lacks_server => Some(State::NoServer),
        Some("active") | None => inactive.map(|condition| State::Inactive(&condition.message)),
        Some(status) => Some(State::NotYetActive(status)),
    };
    all.extend(reported.map(|state| (Status::Fault, state)));
    all
}

/// `has_lookup` says that Kubewarden looks for a rival.
fn of_builtin(policy: &AdmissionPolicy, has_lookup: bool) -> Vec<(Status, State<'_>)> {
    let bindings = &policy.denying_bindings;
    let mut all = of_either(!bindings.is_empty(), policy.fails_open, &policy.scope);
    // A binding with no rules takes all that its policy matches.
    let binds = |scope: &Scope, operation| {
        !scope.selects_objects
            && !is_excluded(scope, operation)
            && (scope.rules.is_empty() || has_rule(scope, operation))
    };
    let unbound: Vec<_> = OPERATIONS
        .into_iter()
        .filter(|it| !bindings.iter().any(|scope| binds(scope, it)))
        .collect();
    if !bindings.is_empty() && !unbound.is_empty() {
        all.push((Status::Fault, State::Unbound(unbound)));
    }
    all.extend(match &policy.settings {
        Err(faults) => Some((Status::Fault, State::BadSettings(faults))),
        Ok(settings) if settings.required_name().is_some() => None,
        Ok(_) if has_lookup => Some((Status::Ok, State::SingletonLeftToKubewarden)),
        Ok(_) => Some((Status::Warning, State::SingletonUnchecked)),
    });
    all
}

/// Whether every configuration, under any name, is matched for `operation`.
fn has_rule(scope: &Scope, operation: &str) -> bool {
    let covers = |rule: &Rule| matches(rule, operation) && rule.resource_names.is_empty();
    scope.rules.iter().any(covers) && !is_excluded(scope, operation)
}

fn is_excluded(scope: &Scope, operation: &str) -> bool {
    scope.excluded.iter().any(|rule| matches(rule, operation))
}

fn matches(rule: &Rule, operation: &str) -> bool {
    let lists = [&rule.api_groups, &rule.api_versions, &rule.resources, &rule.operations];
    let has = |(list, wanted): (&Vec<String>, &str)| {
        list.iter().any(|it| [wanted, "*", "*/*"].contains(&&**it))
    };
    lists.into_iter().zip([GROUP, VERSION, PLURAL, operation]).all(has)
        && rule.scope.as_deref() != Some("Namespaced")
}

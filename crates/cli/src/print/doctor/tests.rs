//! Each check of `doctor`, from a snapshot to its line of the report.

mod guards;
mod workloads;

use bootc_config::Code;
use rstest::rstest;
use serde_json::json;

use super::{Line, lines};
use crate::judge::Exit;
use crate::judge::doctor::Status::{Fault, Ok as Fine, Unknown, Warning};
use crate::judge::doctor::{Check, Options, Status, exit, findings};
use crate::judge::fixtures::*;
use crate::print::shell::Aim;
use crate::snapshot::*;

type Spoil = fn(&mut Snapshot);

fn report(cluster: &Snapshot, options: &Options) -> Vec<Line> {
    lines(&findings(cluster, options), cluster, &Aim::new(None, None))
}

/// Asserts that the message, the help or the fix of one check has `text`.
#[track_caller]
fn assert_with(options: &Options, check: Check, spoil: Spoil, status: Status, text: &str) {
    let mut cluster = healthy();
    spoil(&mut cluster);
    let line = report(&cluster, options).into_iter().find(|line| line.id == check).unwrap();
    let words = [Some(&line.words.message), line.words.help.as_ref(), line.words.fix.as_ref()];
    assert!(
        line.status == status && words.iter().flatten().any(|it| it.contains(text)),
        "{line:#?}"
    );
    assert!(!format!("{line:?}").contains("--force"));
}

#[track_caller]
fn assert_check(check: Check, spoil: Spoil, status: Status, text: &str) {
    assert_with(&Options::default(), check, spoil, status, text);
}

#[rstest]
#[case::healthy(|_: &mut Snapshot| {}, [Exit::Fine, Exit::Fine])]
#[case::a_warning(|it: &mut Snapshot| it.policy().fails_open = true, [Exit::Fine, Exit::Fault])]
#[case::an_unknown(|it: &mut Snapshot| it.jobs = failed(Code::Forbidden), [Exit::CouldNotRun; 2])]
#[case::a_fault_beats_an_unknown(|it: &mut Snapshot| (it.jobs, it.definition) = (failed(Code::Forbidden), Ok(None)), [Exit::Fault; 2])]
fn the_exit_code_with_warnings_allowed_and_denied(#[case] spoil: Spoil, #[case] exits: [Exit; 2]) {
    let mut cluster = healthy();
    spoil(&mut cluster);
    assert_eq!(
        [false, true].map(|deny| exit(&findings(&cluster, &Options::default()), deny)),
        exits
    );
}

fn crd_of(cluster: &mut Snapshot) -> &mut Definition {
    cluster.definition.as_mut().unwrap().as_mut().unwrap()
}

fn argo(cluster: &mut Snapshot, options: &str) {
    let pairs = [("tracking-id", "a"), ("sync-options", options)];
    crd_of(cluster).metadata.annotations =
        pairs.map(|(key, it)| (format!("argocd.argoproj.io/{key}"), it.into())).into();
}

#[rstest]
#[case::established(|_: &mut Snapshot| {}, Fine, "is established")]
#[case::newer(|it: &mut Snapshot| it.definition = definition("newer-crd.json"), Fine, "a newer design")]
#[case::missing(|it: &mut Snapshot| it.definition = Ok(None), Fault, "bootc-config crd | kubectl apply")]
#[case::forbidden(|it: &mut Snapshot| it.definition = failed(Code::Forbidden), Unknown, "says forbidden")]
#[case::terminating(|it: &mut Snapshot| crd_of(it).metadata.deletion_timestamp = ago(1), Fault, "is being deleted")]
#[case::not_established(|it: &mut Snapshot| crd_of(it).conditions = vec![condition("Established", "False")], Fault, "not established: why")]
#[case::not_served(|it: &mut Snapshot| crd_of(it).serves_our_version = false, Fault, "does not serve v1alpha1")]
#[case::prunable(|it: &mut Snapshot| argo(it, "Replace=true"), Warning, "Replace=true,Prune=false")]
#[case::kept_by_argo(|it: &mut Snapshot| argo(it, "Prune=false"), Fine, "is established")]
fn crd(#[case] spoil: Spoil, #[case] status: Status, #[case] text: &str) {
    assert_check(Check::Crd, spoil, status, text);
}

fn two(cluster: &mut Snapshot) -> &mut Vec<Stored> {
    let mut all = vec![stored("a", 1, json!({})), stored("b", 1, json!({}))];
    (all[0].metadata.creation_timestamp, all[1].metadata.creation_timestamp) = (ago(1), ago(2));
    cluster.configs = Ok(all);
    cluster.configs.as_mut().unwrap()
}

#[rstest]
#[case::none(|it: &mut Snapshot| it.configs = Ok(vec![]), Fine, "the defaults apply")]
#[case::one(|_: &mut Snapshot| {}, Fine, "one configuration, \"a\"")]
#[case::the_oldest_is_kept(|it: &mut Snapshot| _ = two(it), Fault, "the fix keeps \"b\"")]
#[case::the_required_name_is_kept(|it: &mut Snapshot| _ = two(it.limit(json!({"requiredName": "a"}))), Fault, "the fix keeps \"a\"")]
#[case::a_terminating_one_is_not_kept(|it: &mut Snapshot| two(it)[1].metadata.deletion_timestamp = ago(1), Fault, "the fix keeps \"a\"")]
#[case::the_only_one_is_terminating(|it: &mut Snapshot| it.configs.as_mut().unwrap()[0].metadata.deletion_timestamp = ago(1), Fault, "is terminating")]
#[case::more_than_a_page(|it: &mut Snapshot| it.configs = failed(Code::MultipleConfigs), Fault, "delete all but one")]
#[case::forbidden(|it: &mut Snapshot| it.configs = failed(Code::Forbidden), Unknown, "says forbidden")]
fn singleton(#[case] spoil: Spoil, #[case] status: Status, #[case] text: &str) {
    assert_check(Check::Singleton, spoil, status, text);
}

fn newer_field(cluster: &mut Snapshot) -> &mut Snapshot {
    cluster.edit(json!({"controller": {"pullSecretNamespaces": ["a"]}}))
}

#[rstest]
#[case::valid(|_: &mut Snapshot| {}, Fine, "no stored value is bad")]
#[case::a_fraction(|it: &mut Snapshot| _ = it.edit(poll(1.5)), Fault, "/spec/daemon/statusPollPeriodSeconds")]
#[case::a_section_of_the_wrong_type(|it: &mut Snapshot| _ = it.edit(json!({"daemon": 1})), Fault, "kubectl edit")]
#[case::a_field_that_nobody_knows(|it: &mut Snapshot| _ = newer_field(it), Warning, "pullSecretNamespaces")]
#[case::a_field_that_the_crd_knows(|it: &mut Snapshot| newer_field(it).definition = definition("newer-crd.json"), Fine, "no stored")]
fn values(#[case] spoil: Spoil, #[case] status: Status, #[case] text: &str) {
    assert_check(Check::Values, spoil, status, text);
}

fn reports(cluster: &mut Snapshot, observed: i64, ready: &str) {
    let conditions = json!([{"type": "Other", "status": "False"}, {"type": "ControllerReady", "status": ready, "reason": "Broken"}]);
    cluster.configs.as_mut().unwrap()[0].json["status"] =
        json!({"observedGeneration": observed, "conditions": conditions});
}

#[rstest]
#[case::observed(|it: &mut Snapshot| reports(it, 2, "True"), Fine, "has observed generation 2")]
#[case::lagging(|it: &mut Snapshot| reports(it, 1, "True"), Warning, "observedGeneration is 1, and \"a\" is at generation 2")]
#[case::not_ready(|it: &mut Snapshot| reports(it, 2, "False"), Warning, "ControllerReady=False (Broken)")]
fn the_operators_status(#[case] spoil: Spoil, #[case] status: Status, #[case] text: &str) {
    assert_check(Check::Status, spoil, status, text);
}

fn at_most(cluster: &mut Snapshot, seconds: u32) -> &mut Snapshot {
    cluster.limit(json!({"insecureRegistry": "deny", "statusPollPeriodSeconds": {"max": seconds}}))
}

fn on_trial(cluster: &mut Snapshot) {
    let trial = Policy {
        denies: false,
        name: "trial".into(),
        ..policy(json!({"statusPollPeriodSeconds": {"max": 5}}))
    };
    cluster.guards.policies = Ok(Some(vec![trial, policy(json!({}))]));
}

#[rstest]
#[case::kept(|it: &mut Snapshot| _ = at_most(it, 60), Fine, "nothing that is stored breaks the policy's settings")]
#[case::by_the_resource(|it: &mut Snapshot| _ = at_most(it, 59), Fault, "\"a\" breaks the policy's settings")]
#[case::by_its_name(|it: &mut Snapshot| _ = it.limit(json!({"requiredName": "main"})), Fault, "name it main")]
#[case::by_a_period_flag(|it: &mut Snapshot| _ = at_most(it, 60).flags(DAEMON, "--bootc-poll-interval=61s"), Fault, "--bootc-poll-interval=61s is above")]
#[case::by_a_value_out_of_sight(|it: &mut Snapshot| _ = at_most(it, 60).flags(DAEMON, "--bootc-poll-interval=$(A)"), Unknown, "went unchecked")]
#[case::by_a_switch(|it: &mut Snapshot| _ = at_most(it, 60).flags(CONTROLLER, "--allow-insecure-registry"), Fault, "[insecure-registry]")]
#[case::by_the_default(|it: &mut Snapshot| at_most(it, 120).configs = Ok(vec![]), Fault, "the default 300 is above")]
#[case::a_flag_replaces_the_default(|it: &mut Snapshot| at_most(it, 120).flags(DAEMON, "--bootc-poll-interval=1m").configs = Ok(vec![]), Fine, "nothing")]
#[case::flags_that_were_not_seen(|it: &mut Snapshot| at_most(it, 120).without_daemon(Some(Code::Forbidden)).configs = Ok(vec![]), Unknown, "forbidden")]
#[case::a_newer_field_is_denied(|it: &mut Snapshot| _ = newer_field(it), Warning, "would deny a change to spec.controller.pullSecretNamespaces")]
#[case::a_trial_beside_the_policy(on_trial, Fine, "nothing")]
#[case::policies_that_were_not_seen(|it: &mut Snapshot| it.guards.policies = failed(Code::Forbidden), Unknown, "forbidden")]
fn the_settings(#[case] spoil: Spoil, #[case] status: Status, #[case] text: &str) {
    assert_check(Check::Settings, spoil, status, text);
}

#[rstest]
#[case::the_same(|it: &mut Snapshot| _ = at_most(it, 120), Fine, "are insecureRegistry=deny, statusPollPeriodSeconds.max=120")]
#[case::dropped(|_: &mut Snapshot| {}, Warning, "the cluster has insecureRegistry=warn, and the file insecureRegistry=deny")]
#[case::no_policy(|it: &mut Snapshot| it.guards.policies = Ok(None), Warning, "the cluster has none")]
#[case::forbidden(|it: &mut Snapshot| it.guards.policies = failed(Code::Forbidden), Unknown, "forbidden")]
fn limits_beside_a_file(#[case] spoil: Spoil, #[case] status: Status, #[case] text: &str) {
    let file = json!({"insecureRegistry": "deny", "statusPollPeriodSeconds": {"min": 1, "max": 120}, "unknownFields": "warn"});
    assert_with(
        &Options { proposed: settings(file).ok(), ..Options::default() },
        Check::Limits,
        spoil,
        status,
        text,
    );
}

//! Single steps. The simulation covers whole histories.

use rstest::rstest;
use serde_json::json;

use super::*;
use crate::judge::fixtures::*;
use crate::snapshot::*;

type Spoil = fn(&mut Snapshot);

fn name(step: &Step<'_>) -> &'static str {
    match step {
        Step::Done => "done",
        Step::Restart(workload, _) => workload.id.component.key,
        Step::Wait(obstacle) => match obstacle {
            Obstacle::Outage(_) => "outage",
            Obstacle::Refusal => "refusal",
            Obstacle::BusyNodes(..) => "busy",
            Obstacle::Taints(..) => "taints",
            Obstacle::Misscheduled(..) => "misscheduled",
            Obstacle::Pods(..) => "pods",
            Obstacle::UnderWay(..) => "under way",
            Obstacle::Starting(..) => "starting",
            Obstacle::Logs(..) => "logs",
        },
        Step::Stop(fault) => match fault {
            Fault::Diagnosed(faults) => faults[0].code.as_str(),
            Fault::NoWorkload => "no workload",
            Fault::MayNotList(..) => "may not list",
            Fault::Limits(_) => "limits",
            Fault::Manual(..) => "manual",
            Fault::Crashed(..) => "crashed",
            Fault::ControllerFailing(..) => "controller failing",
            Fault::Undone(..) => "undone",
            Fault::Unmoved(..) => "unmoved",
            Fault::Silent(..) => "silent",
            Fault::LogsForbidden(..) => "logs forbidden",
            Fault::ReadsAFile(_) => "file",
        },
    }
}

fn changed(cluster: &mut Snapshot) -> &mut Snapshot {
    cluster.edit(poll(9))
}

fn changed_controller(cluster: &mut Snapshot) -> &mut Snapshot {
    cluster
        .edit(json!({"controller": {"allowInsecureRegistry": true}, "daemon": poll(60)["daemon"]}))
}

fn busy(cluster: &mut Snapshot, activity: Activity) -> &mut Snapshot {
    cluster.bootc_nodes = Ok(vec![BootcNode { name: "n1".into(), activity, since: None }]);
    cluster
}

fn tolerating(cluster: &mut Snapshot, key: &str, operator: &str, effect: &str) {
    changed(cluster).node(1).taints = vec![Taint { value: "v".into(), ..taint("a", "NoSchedule") }];
    let [key, operator, value, effect] = [key, operator, "", effect].map(Into::into);
    cluster.workload(DAEMON).template.tolerations =
        vec![Toleration { key, operator, value, effect }];
}

fn begun(cluster: &mut Snapshot, pods: usize) -> &mut Snapshot {
    let target = changed(cluster).target();
    cluster.restarted(&target, pods)
}

fn under_0_1_0(cluster: &mut Snapshot) -> &mut Snapshot {
    // What that release writes for a period of 60.
    cluster.logs("later").workload(DAEMON).old_checksum = Some("534694947edc2275".into());
    cluster
}

fn mute(cluster: &mut Snapshot) -> &mut Snapshot {
    cluster.logs("started").workload(DAEMON).template.command.words = vec!["daemon".into()];
    cluster.restarted(&healthy().target(), 3)
}

fn mute_controller(cluster: &mut Snapshot) {
    let note =
        Some(Plan::of(changed(cluster)).ok().unwrap().surveys[0].expected.target.annotation(1));
    let template = &mut cluster.workload(CONTROLLER).template;
    (template.command.words, template.restarted_for) = (vec!["manager".into()], note.clone());
    let pod = cluster.controller();
    (pod.pinned, pod.log, pod.restarted_for) = (None, Ok(Log::default()), note);
}

/// The steps of a run that waits, of one that does not, and of one that waits under `--force`.
#[rstest]
#[case::nothing_changed(|_: &mut Snapshot| {}, ["done"; 3])]
#[case::a_change(|it: &mut Snapshot| _ = changed(it), ["daemon"; 3])]
#[case::a_change_of_both(|it: &mut Snapshot| _ = it.edit(json!({"controller": {"allowInsecureRegistry": true}})), ["controller"; 3])]
#[case::two_configurations(|it: &mut Snapshot| changed(it).configs.as_mut().unwrap().push(stored("b", 1, json!({}))), ["multiple-configs"; 3])]
#[case::a_bad_value(|it: &mut Snapshot| _ = it.edit(poll(0)), ["out-of-range"; 3])]
#[case::a_misread_flag(|it: &mut Snapshot| _ = it.flags(CONTROLLER, "--allow-insecure-registry no"), ["invalid-flag"; 3])]
#[case::an_account_that_may_not_list(|it: &mut Snapshot| changed(it).workload(DAEMON).access = Some(access("a", &["list"])), ["may not list"; 3])]
#[case::no_workload(|it: &mut Snapshot| it.searches.iter_mut().for_each(|it| it.workloads.clear()), ["no workload"; 3])]
#[case::a_workload_out_of_sight(|it: &mut Snapshot| _ = it.without_daemon(Some(Code::Forbidden)), ["forbidden"; 3])]
#[case::a_default_beyond_a_limit(|it: &mut Snapshot| it.limit(json!({"statusPollPeriodSeconds": {"max": 120}})).configs = Ok(vec![]), ["limits"; 3])]
#[case::a_value_beyond_a_limit(|it: &mut Snapshot| _ = changed(it).limit(json!({"statusPollPeriodSeconds": {"min": 10}})), ["limits"; 3])]
#[case::a_flag_out_of_sight(|it: &mut Snapshot| _ = it.flags(DAEMON, "--bootc-poll-interval=$(A)").limit(json!({"statusPollPeriodSeconds": {"min": 10}})), ["done"; 3])]
#[case::a_limit_on_trial(|it: &mut Snapshot| changed(it).limit(json!({"statusPollPeriodSeconds": {"min": 10}})).policy().denies = false, ["daemon"; 3])]
#[case::a_name_is_no_limit(|it: &mut Snapshot| _ = changed(it).limit(json!({"requiredName": "b"})), ["daemon"; 3])]
#[case::limits_that_it_may_not_read(|it: &mut Snapshot| changed(it).guards.policies = failed(Code::Forbidden), ["daemon"; 3])]
#[case::limits_that_did_not_arrive(|it: &mut Snapshot| changed(it).guards.policies = failed(Code::Unavailable), ["outage"; 3])]
#[case::pods_that_it_may_not_read(|it: &mut Snapshot| changed(it).workload(DAEMON).pods = failed(Code::Forbidden), ["forbidden"; 3])]
#[case::a_node_is_draining(|it: &mut Snapshot| _ = busy(changed(it), Activity::Draining), ["busy", "busy", "daemon"])]
#[case::a_busy_node_holds_the_controller_too(|it: &mut Snapshot| _ = busy(it, Activity::Staging).edit(json!({"controller": {"allowInsecureRegistry": true}})), ["busy", "busy", "controller"])]
#[case::bootc_nodes_that_it_may_not_read(|it: &mut Snapshot| changed(it).bootc_nodes = failed(Code::Forbidden), ["forbidden", "forbidden", "daemon"])]
#[case::a_taint(|it: &mut Snapshot| tolerating(it, "b", "Exists", ""), ["taints", "taints", "daemon"])]
#[case::a_taint_with_another_value(|it: &mut Snapshot| tolerating(it, "a", "Equal", ""), ["taints", "taints", "daemon"])]
#[case::a_taint_with_another_effect(|it: &mut Snapshot| tolerating(it, "a", "Exists", "NoExecute"), ["taints", "taints", "daemon"])]
#[case::a_tolerated_taint(|it: &mut Snapshot| tolerating(it, "a", "Exists", "NoSchedule"), ["daemon"; 3])]
#[case::every_taint_is_tolerated(|it: &mut Snapshot| tolerating(it, "", "Exists", ""), ["daemon"; 3])]
#[case::a_mere_preference(|it: &mut Snapshot| changed(it).node(1).taints = vec![taint("a", "PreferNoSchedule")], ["daemon"; 3])]
#[case::a_taint_that_only_the_status_shows(|it: &mut Snapshot| (changed(it).nodes, it.workload(DAEMON).progress.misscheduled) = (failed(Code::Forbidden), 1), ["misscheduled", "misscheduled", "daemon"])]
#[case::nodes_that_it_may_not_read(|it: &mut Snapshot| changed(it).nodes = failed(Code::Forbidden), ["daemon"; 3])]
#[case::on_delete(|it: &mut Snapshot| changed(it).workload(DAEMON).manual = Some(Manual::OnDelete), ["manual"; 3])]
#[case::on_delete_since_the_restart(|it: &mut Snapshot| begun(it, 0).workload(DAEMON).manual = Some(Manual::OnDelete), ["manual"; 3])]
#[case::on_delete_with_the_right_values(|it: &mut Snapshot| it.restarted(&healthy().target(), 1).workload(DAEMON).manual = Some(Manual::OnDelete), ["done"; 3])]
#[case::the_controller_crashes(|it: &mut Snapshot| changed(it).controller().state = crashing("a", false), ["crashed"; 3])]
#[case::the_controller_cannot_load(|it: &mut Snapshot| changed(it).controller().state = crashing("a", true), ["pods", "controller failing", "pods"])]
#[case::the_controller_is_starting(|it: &mut Snapshot| (changed(it).controller().state, it.controller().since) = (pending("", false), ago(5)), ["pods", "daemon", "pods"])]
#[case::the_controller_is_never_ready(|it: &mut Snapshot| changed(it).controller().state = State::Running { is_ready: false }, ["pods", "controller failing", "pods"])]
#[case::the_controller_has_no_loader(mute_controller, ["daemon"; 3])]
#[case::an_earlier_run_began_it(|it: &mut Snapshot| _ = begun(it, 0), ["under way", "done", "under way"])]
#[case::kubectl_began_it(|it: &mut Snapshot| (changed(it).workload(DAEMON).template.restarted_at, it.workload(DAEMON).progress.is_under_way) = (Some("a".into()), true), ["under way", "done", "under way"])]
#[case::kubernetes_has_not_reported(|it: &mut Snapshot| (it.searches[1], it.workload(DAEMON).progress.is_reported) = (search(DAEMON, vec![]), false), ["under way", "done", "under way"])]
#[case::a_restart_did_not_help(|it: &mut Snapshot| _ = begun(it, 3), ["unmoved"; 3])]
#[case::a_pod_has_just_started(|it: &mut Snapshot| it.daemons()[0].started = ago(2), ["starting", "done", "starting"])]
#[case::a_pod_has_settled(|it: &mut Snapshot| it.daemons()[0].started = ago(3), ["done"; 3])]
#[case::a_node_whose_clock_is_ahead(|it: &mut Snapshot| it.daemons()[0].started = ago(-600), ["done"; 3])]
#[case::a_crash_as_its_node_reboots(|it: &mut Snapshot| busy(it, Activity::Rebooting).daemons()[1].state = crashing("a", false), ["pods", "done", "pods"])]
#[case::a_crash_as_another_node_reboots(|it: &mut Snapshot| busy(it, Activity::Rebooting).daemons()[0].state = crashing("a", false), ["crashed"; 3])]
#[case::exec_could_not_load(|it: &mut Snapshot| it.logs("bootc-config: error: a").daemons()[0].state = crashing("a", false), ["pods", "done", "pods"])]
#[case::logs_that_fail(|it: &mut Snapshot| it.logs(&daemon_log(60)).daemons()[0].log = failed(Code::Unavailable), ["logs"; 3])]
#[case::logs_that_it_may_not_read(|it: &mut Snapshot| it.logs(&daemon_log(60)).daemons()[0].log = failed(Code::Forbidden), ["logs forbidden"; 3])]
#[case::logs_rotated_before_any_run(|it: &mut Snapshot| _ = it.logs("later"), ["daemon"; 3])]
#[case::exec_has_yet_to_speak(|it: &mut Snapshot| it.logs("").daemons().iter_mut().for_each(|pod| pod.started = ago(14)), ["starting", "done", "starting"])]
#[case::the_checksum_of_0_1_0(|it: &mut Snapshot| _ = under_0_1_0(it), ["silent", "done", "daemon"])]
#[case::the_checksum_of_0_1_0_and_a_change(|it: &mut Snapshot| _ = changed(under_0_1_0(it)), ["daemon"; 3])]
#[case::the_checksum_of_0_1_0_and_a_reboot(|it: &mut Snapshot| under_0_1_0(it).daemons()[0].restarts = 1, ["daemon"; 3])]
#[case::no_loader(|it: &mut Snapshot| _ = mute(it), ["silent", "done", "silent"])]
#[case::no_loader_and_anothers_change(|it: &mut Snapshot| _ = mute(it).edit(poll(60)), ["silent", "done", "silent"])]
#[case::no_loader_and_a_change(|it: &mut Snapshot| _ = changed(mute(it)), ["daemon"; 3])]
#[case::a_taint_does_not_hold_the_controller(|it: &mut Snapshot| changed_controller(it).node(0).taints = vec![taint("a", "NoSchedule")], ["controller"; 3])]
#[case::a_taint_on_a_node_with_no_daemon(|it: &mut Snapshot| (changed(it).daemons()[1].node, it.node(1).taints) = (None, vec![taint("a", "NoSchedule")]), ["daemon"; 3])]
#[case::a_crash_after_a_load_that_failed_once(|it: &mut Snapshot| it.logs(&format!("bootc-config: error: a\n{}", daemon_log(60))).daemons()[0].state = crashing("a", false), ["crashed"; 3])]
#[case::a_crash_with_a_rotated_log(|it: &mut Snapshot| it.logs("later").restarted(&healthy().target(), 3).daemons()[0].state = crashing("a", false), ["crashed"; 3])]
#[case::no_pod_is_desired(|it: &mut Snapshot| it.searches[1] = search(DAEMON, vec![]), ["done"; 3])]
#[case::kubernetes_has_not_finished(|it: &mut Snapshot| it.workload(DAEMON).progress.is_under_way = true, ["under way", "done", "under way"])]
#[case::a_log_that_is_not_needed(|it: &mut Snapshot| it.logs("later").restarted(&healthy().target(), 3).daemons()[0].log = failed(Code::Forbidden), ["done"; 3])]
#[case::a_failure_comes_before_a_wait(|it: &mut Snapshot| (it.controller().started, it.daemons()[0].state) = (ago(1), crashing("a", false)), ["crashed"; 3])]
#[case::a_wait_comes_before_a_lack_of_evidence(|it: &mut Snapshot| mute(it).controller().started = ago(1), ["starting", "done", "starting"])]
#[case::a_file(|it: &mut Snapshot| changed(it).workload(DAEMON).template.command.words.insert(3, "--file=a".into()), ["file", "done", "file"])]
fn the_next_step(#[case] spoil: Spoil, #[case] steps: [&str; 3]) {
    let mut cluster = healthy();
    spoil(&mut cluster);
    let options = |(waits, force)| Options { waits, force, refusals_last: true, begun: Vec::new() };
    let all = [(true, false), (false, false), (true, true)].map(options);
    assert_eq!(all.map(|options| name(&next_step(&cluster, &options))), steps);
}

#[rstest]
#[case::of_the_limits(|it: &mut Snapshot| changed(it).guards.policies = failed(Code::Forbidden), "refusal")]
#[case::of_the_configurations(|it: &mut Snapshot| it.configs = failed(Code::Unauthenticated), "refusal")]
#[case::of_a_workloads_account(|it: &mut Snapshot| it.workload(DAEMON).access = Some(access("a", &["list"])), "refusal")]
#[case::of_a_log(|it: &mut Snapshot| it.logs(&daemon_log(60)).daemons()[0].log = failed(Code::Forbidden), "refusal")]
#[case::of_the_search(|it: &mut Snapshot| it.searches[0].obstacle = failed::<()>(Code::Forbidden).err(), "refusal")]
#[case::of_the_nodes(|it: &mut Snapshot| it.nodes = failed(Code::Forbidden), "refusal")]
#[case::of_nothing(|it: &mut Snapshot| it.nodes = failed(Code::TimedOut), "outage")]
fn a_new_refusal_is_not_believed(#[case] spoil: Spoil, #[case] step: &str) {
    let mut cluster = healthy();
    spoil(&mut cluster);
    assert_eq!(name(&next_step(&cluster, &Options { waits: true, ..Options::default() })), step);
}

#[rstest]
#[case::verified(|it: &mut Snapshot| _ = it.logs(&daemon_log(60)), true)]
#[case::pinned(|_: &mut Snapshot| {}, false)]
#[case::one_is_stale(|it: &mut Snapshot| it.logs(&daemon_log(60)).daemons()[0].log = Ok(crate::read::logs::parse(&daemon_log(9), DAEMON)), false)]
#[case::one_is_rotated(|it: &mut Snapshot| it.logs(&daemon_log(60)).daemons()[0].log = Ok(Log::default()), false)]
#[case::one_is_pending(|it: &mut Snapshot| it.logs(&daemon_log(60)).daemons()[0].state = pending("", false), false)]
fn logs_are_recorded_only_once_verified(#[case] spoil: Spoil, #[case] is_recorded: bool) {
    let mut cluster = healthy();
    spoil(&mut cluster);
    let record = |cluster: &Snapshot| Plan::of(cluster).ok().unwrap().surveys[1].record();
    let expected =
        is_recorded.then(|| Record { target: cluster.target(), before: ago(DAY - 1).unwrap() });
    assert_eq!(record(&cluster), expected);
    cluster.workload(DAEMON).record =
        expected.and_then(|it| Record::parse(&it.target.annotation(it.before)));
    assert_eq!(record(&cluster), None);
}

#[rstest]
#[case::the_same(DAEMON, 9, "undone")]
#[case::for_other_values(DAEMON, 8, "daemon")]
#[case::of_another_workload(CONTROLLER, 9, "daemon")]
fn a_run_never_repeats_a_restart(
    #[case] component: &Component,
    #[case] seconds: u32,
    #[case] step: &str,
) {
    let mut cluster = healthy();
    let begun =
        vec![(cluster.workload(component).id.clone(), cluster.edit(poll(seconds)).target())];
    let options = Options { begun, ..Options::default() };
    assert_eq!(name(&next_step(changed(&mut cluster), &options)), step);
}

#[rstest]
#[case::healthy(|_: &mut Snapshot| {}, 0)]
#[case::no_daemon(|it: &mut Snapshot| _ = it.without_daemon(None), 1)]
fn caveats(#[case] spoil: Spoil, #[case] count: usize) {
    let mut cluster = healthy();
    spoil(&mut cluster);
    assert_eq!(Plan::of(&cluster).ok().unwrap().caveats.len(), count);
}

#[test]
fn a_record_of_other_values_is_replaced_even_if_no_log_was_read() {
    let mut cluster = healthy();
    let target = healthy().edit(poll(9)).target();
    cluster.workload(DAEMON).record = Some(Record { target, before: ago(2 * DAY).unwrap() });
    let record = Plan::of(&cluster).ok().unwrap().surveys[1].record();
    assert_eq!(record.unwrap().target, cluster.target());
}

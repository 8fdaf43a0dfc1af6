use super::*;

fn twice(cluster: &mut Snapshot) {
    let mut other = cluster.workload(DAEMON).clone();
    other.id.namespace = "other".into();
    cluster.searches[1].workloads.push(other);
}

#[rstest]
#[case::one_of_each(|_: &mut Snapshot| {}, Fine, "deployment/controller in ns; daemonset/daemon in ns")]
#[case::absent(|it: &mut Snapshot| _ = it.without_daemon(None), Warning, "the daemon is not deployed in any namespace")]
#[case::forbidden(|it: &mut Snapshot| _ = it.without_daemon(Some(Code::Forbidden)), Unknown, "assumed that the daemon is daemonset/bootc-operator-daemon")]
#[case::found_where_it_usually_is(|it: &mut Snapshot| it.searches[1].obstacle = failed::<()>(Code::Forbidden).err(), Warning, "assumed that the daemon is daemonset/daemon in ns")]
#[case::twice(twice, Warning, "installed 2 times")]
fn workloads(#[case] spoil: Spoil, #[case] status: Status, #[case] text: &str) {
    assert_check(Check::Workloads, spoil, status, text);
}

#[rstest]
#[case::a_version("example.com:5000/operator:v1", Fine)]
#[case::latest("example.com/operator:latest", Warning)]
#[case::no_tag_behind_a_port("example.com:5000/operator", Warning)]
#[case::a_digest("operator:latest@sha256:00", Fine)]
fn images(#[case] image: &str, #[case] status: Status) {
    let mut cluster = healthy();
    cluster.workload(DAEMON).template.container.image = image.into();
    let line = report(&cluster, &Options::default())
        .into_iter()
        .find(|it| it.id == Check::Images)
        .unwrap();
    assert!(line.status == status && line.words.message.contains(image), "{line:?}");
}

#[rstest]
#[case::granted(|_: &mut Snapshot| {}, Fine, "ns:daemon may list")]
#[case::denied(|it: &mut Snapshot| it.workload(DAEMON).access = Some(access("a", &["list"])), Fault, "ns:a may not list, so the daemon cannot start")]
#[case::not_asked(|it: &mut Snapshot| it.workload(DAEMON).access.as_mut().unwrap().missing = failed(Code::Forbidden), Unknown, "forbidden")]
#[case::no_workload(|it: &mut Snapshot| _ = it.without_daemon(None), Fault, "this account is assumed")]
#[case::no_workload_in_sight(|it: &mut Snapshot| _ = it.without_daemon(Some(Code::Forbidden)), Unknown, "this account is assumed")]
fn a_workloads_access(#[case] spoil: Spoil, #[case] status: Status, #[case] text: &str) {
    assert_check(Check::DaemonAccess, spoil, status, text);
}

fn flagged(cluster: &mut Snapshot) -> &mut Snapshot {
    cluster.flags(CONTROLLER, "--leader-elect --tag-resolution-interval=1m")
}

#[rstest]
#[case::none(|it: &mut Snapshot| _ = it.flags(CONTROLLER, "--leader-elect"), Fine, "no flag competes")]
#[case::of_the_other_component(|it: &mut Snapshot| _ = it.flags(CONTROLLER, "--bootc-poll-interval=1m"), Fault, "has no --bootc-poll-interval")]
#[case::shadowing(|it: &mut Snapshot| _ = flagged(it), Warning, "/containers/0/args/1")]
#[case::with_no_crd(|it: &mut Snapshot| flagged(it).definition = Ok(None), Warning, "--tag-resolution-interval shadows spec.controller")]
#[case::with_a_newer_crd(|it: &mut Snapshot| flagged(it).definition = definition("newer-crd.json"), Warning, "depends on this version")]
#[case::with_an_unseen_crd(|it: &mut Snapshot| flagged(it).definition = failed(Code::Forbidden), Warning, "depends on this version")]
#[case::a_variable(|it: &mut Snapshot| _ = it.flags(CONTROLLER, "--tag-resolution-interval $(A)"), Warning, "shadows")]
#[case::misread(|it: &mut Snapshot| _ = it.flags(CONTROLLER, "--allow-insecure-registry no"), Fault, "Go would read true")]
fn flags(#[case] spoil: Spoil, #[case] status: Status, #[case] text: &str) {
    assert_check(Check::ControllerFlags, spoil, status, text);
}

fn lately(cluster: &mut Snapshot, state: State) {
    (cluster.daemons()[1].state, cluster.daemons()[1].since) = (state, ago(20));
}

/// Of two nodes with no daemon, only `n2` is meant to have one.
fn selected(cluster: &mut Snapshot) {
    let labels = std::collections::BTreeMap::from([("bootc".to_owned(), "true".to_owned())]);
    cluster.daemons().truncate(1);
    (cluster.node(2).labels, cluster.workload(DAEMON).progress.desired) = (labels.clone(), 2);
    cluster.workload(DAEMON).template.node_selector = Some(labels);
}

fn replacing(cluster: &mut Snapshot) -> &mut Snapshot {
    let target = cluster.edit(poll(9)).target();
    cluster.restarted(&target, 0)
}

#[rstest]
#[case::current(|_: &mut Snapshot| {}, Fine, "3 daemons run with 60 (statusPollPeriodSeconds)")]
#[case::one_stale(|it: &mut Snapshot| it.daemons()[1].pinned = Some(pinned(None)), Warning, "2 daemons run with 60, and 1 with 300: d1 would now load 60")]
#[case::the_fix_is_a_rollout(|it: &mut Snapshot| _ = it.edit(poll(9)), Warning, "bootc-config rollout -n ns")]
#[case::under_way(|it: &mut Snapshot| _ = replacing(it), Warning, "a rollout is under way")]
#[case::a_change_of_the_other_component(|it: &mut Snapshot| _ = it.edit(json!({"controller": {"allowInsecureRegistry": true}, "daemon": poll(60)["daemon"]})), Fine, "with 60")]
#[case::a_flag_hides_a_change(|it: &mut Snapshot| _ = it.flags(DAEMON, "--bootc-poll-interval=5s").edit(poll(9)), Fine, "with 5")]
#[case::a_flag_that_only_the_pod_has(|it: &mut Snapshot| it.daemons()[0].command = Some(command(DAEMON, "--bootc-poll-interval=5s")), Warning, "1 with 5")]
#[case::a_variable(|it: &mut Snapshot| _ = it.flags(DAEMON, "--bootc-poll-interval=$(A)"), Fine, "with its flag's value")]
#[case::a_load_error(|it: &mut Snapshot| lately(it, crashing("[forbidden] no", true)), Fault, "1 pod in CrashLoopBackOff (d1): [forbidden] no")]
#[case::just_pending(|it: &mut Snapshot| lately(it, pending("ContainerCreating", false)), Warning, "pod d1 on node n1 has been Pending for 20s")]
#[case::pending_for_a_day(|it: &mut Snapshot| it.daemons()[1].state = pending("", false), Fault, "Pending for 24h")]
#[case::no_image(|it: &mut Snapshot| lately(it, pending("ImagePullBackOff", true)), Fault, "kubectl -n ns describe pod d1")]
#[case::all_pending(|it: &mut Snapshot| it.daemons().iter_mut().for_each(|pod| pod.state = pending("Slow", false)), Fault, "no pod runs: 3 pods Pending: Slow")]
#[case::not_ready(|it: &mut Snapshot| lately(it, State::Running { is_ready: false }), Warning, "d1 on node n1 has not been Ready")]
#[case::between_two_crashes(|it: &mut Snapshot| (it.daemons()[1].has_crashed, it.daemons()[1].started) = (true, ago(5)), Fault, "has crashed, and is up again only for 5s")]
#[case::recovered(|it: &mut Snapshot| it.daemons()[1].has_crashed = true, Fine, "3 daemons")]
#[case::missing(|it: &mut Snapshot| _ = it.daemons().remove(1), Fault, "1 desired pod missing, on n1")]
#[case::missing_on_a_selected_node(selected, Fault, "1 desired pod missing, on n2")]
#[case::missing_all(|it: &mut Snapshot| it.daemons().clear(), Fault, "3 desired pods missing")]
#[case::the_most_telling_comes_first(|it: &mut Snapshot| (it.daemons()[0].state, it.node(2).is_down, it.node(2).since) = (State::Running { is_ready: false }, true, ago(600)), Fault, "node n2 has not been Ready")]
#[case::before_kubernetes_has_reported(|it: &mut Snapshot| (it.daemons()[1].state, it.workload(DAEMON).progress.is_reported) = (State::Running { is_ready: false }, false), Fault, "d1 on node n1 has not been Ready")]
#[case::missing_beside_a_misscheduled_one(|it: &mut Snapshot| it.workload(DAEMON).progress.unscheduled = 1, Fault, "1 desired pod missing")]
#[case::missing_for_a_moment(|it: &mut Snapshot| _ = replacing(it).daemons().remove(1), Warning, "missing")]
#[case::stuck_terminating(|it: &mut Snapshot| it.daemons()[1].state = State::Terminating, Fault, "kubectl delete node n1")]
#[case::on_a_silent_node(|it: &mut Snapshot| (it.node(2).is_down, it.node(2).since) = (true, ago(3 * DAY)), Fault, "node n2 has not been Ready for 3d")]
#[case::none_desired(|it: &mut Snapshot| it.searches[1] = search(DAEMON, vec![]), Warning, "has no pod")]
#[case::forbidden(|it: &mut Snapshot| it.workload(DAEMON).pods = failed(Code::Forbidden), Unknown, "forbidden")]
#[case::nothing_to_compare(|it: &mut Snapshot| _ = it.edit(poll(0)), Unknown, "it is not known what a new pod would load")]
#[case::one_of_several(twice, Fine, "(daemonset/daemon in other)")]
#[case::from_a_file(|it: &mut Snapshot| it.workload(DAEMON).template.command.words.insert(3, "--file=a".into()), Warning, "loads a file")]
fn pods(#[case] spoil: Spoil, #[case] status: Status, #[case] text: &str) {
    assert_check(Check::DaemonPods, spoil, status, text);
}

/// The logs have rotated since they showed the values of generation 2, this long ago.
fn recorded(cluster: &mut Snapshot, seconds: i64) -> &mut Snapshot {
    cluster.workload(DAEMON).record =
        Some(Record { target: cluster.target(), before: ago(seconds).unwrap() });
    cluster.logs("later")
}

fn without_exec(cluster: &mut Snapshot) -> &mut Snapshot {
    cluster.workload(DAEMON).template.command.words = vec!["daemon".into()];
    cluster
}

fn newer(cluster: &mut Snapshot) -> &mut Snapshot {
    cluster.definition = definition("newer-crd.json");
    cluster
}

#[rstest]
#[case::current(|it: &mut Snapshot| _ = it.logs(&daemon_log(60)), Fine, "3 daemons run with 60")]
#[case::stale(|it: &mut Snapshot| _ = it.logs(&daemon_log(300)), Warning, "3 daemons run with 300")]
#[case::rotated(|it: &mut Snapshot| _ = it.logs("later"), Unknown, "no evidence for 3 daemons (d0, d1, d2)")]
#[case::unreadable(|it: &mut Snapshot| it.logs(&daemon_log(60)).daemons()[0].log = failed(Code::Unavailable), Unknown, "the log cannot be read")]
#[case::still_retrying(|it: &mut Snapshot| _ = it.logs("bootc-config: warning: trying again in 1s"), Unknown, "3 pods still loading")]
#[case::rotated_after_a_record(|it: &mut Snapshot| _ = recorded(it, 60), Fine, "3 daemons run with 60")]
#[case::restarted_since_the_record(|it: &mut Snapshot| _ = recorded(it, 2 * DAY), Fine, "with 60")]
#[case::changed_since_the_record(|it: &mut Snapshot| _ = recorded(it, 60).edit(poll(9)), Warning, "run with earlier values")]
#[case::changed_back_and_restarted_since(|it: &mut Snapshot| _ = recorded(it, 2 * DAY).edit(poll(60)), Unknown, "no evidence")]
#[case::the_checksum_of_0_1_0_proves_nothing(|it: &mut Snapshot| it.logs("later").workload(DAEMON).old_checksum = Some(healthy().target().checksum), Unknown, "kubectl -n ns rollout restart daemonset/daemon")]
#[case::restarted_for_this_generation(|it: &mut Snapshot| _ = it.logs("later").restarted(&healthy().target(), 3), Fine, "with 60")]
#[case::restarted_for_the_defaults(|it: &mut Snapshot| { it.configs = Ok(vec![]); let target = it.target(); it.logs("later").restarted(&target, 3); }, Unknown, "no evidence")]
#[case::no_loader(|it: &mut Snapshot| _ = without_exec(it).logs("started").restarted(&healthy().target(), 3), Warning, "no sign of reading")]
#[case::its_own_loader(|it: &mut Snapshot| _ = without_exec(it).logs(&own_log(Some(2), &[])), Fine, "with 60")]
#[case::its_own_loader_before_a_change(|it: &mut Snapshot| _ = without_exec(it).logs(&own_log(Some(1), &[])), Warning, "with generation 1 of BootcOperatorConfig/a")]
#[case::its_own_loader_on_the_defaults(|it: &mut Snapshot| _ = without_exec(it).logs(&own_log(None, &[])), Warning, "with the defaults")]
#[case::its_own_loader_and_no_value_moved(|it: &mut Snapshot| _ = without_exec(it).edit(poll(300)).logs(&own_log(None, &[])), Fine, "with 300")]
#[case::its_own_loader_under_a_flag(|it: &mut Snapshot| _ = without_exec(it).logs(&own_log(Some(1), &["--bootc-poll-interval"])), Fine, "3 daemons")]
#[case::exec_beats_its_own_loader(|it: &mut Snapshot| _ = it.logs(&(daemon_log(60) + &own_log(Some(1), &[]))), Fine, "with 60")]
#[case::its_own_loader_before_a_default_was_spelt_out(|it: &mut Snapshot| _ = newer(without_exec(it)).edit(poll(300)).logs(&own_log(None, &[])), Warning, "with the defaults")]
#[case::its_own_loader_beats_a_flag(|it: &mut Snapshot| _ = newer(it).logs(&(daemon_log(60) + &own_log(Some(1), &["bootc-poll-interval"]))), Warning, "generation 1")]
#[case::its_own_loader_after_a_pin_of_this_generation(|it: &mut Snapshot| newer(it).daemons().iter_mut().for_each(|pod| pod.log = Ok(Log::default())), Fine, "with 60")]
#[case::its_own_loader_after_an_earlier_pin(|it: &mut Snapshot| newer(it).edit(poll(60)).daemons().iter_mut().for_each(|pod| pod.log = Ok(Log::default())), Unknown, "no evidence")]
fn pods_by_their_logs(#[case] spoil: Spoil, #[case] status: Status, #[case] text: &str) {
    assert_check(Check::DaemonPods, spoil, status, text);
}

fn ran(cluster: &mut Snapshot, jobs: &[(i64, JobState)]) {
    let job = |(age, state): &(i64, JobState)| Job {
        namespace: "ns".into(),
        name: format!("j{age}"),
        created: ago(*age),
        state: state.clone(),
    };
    cluster.jobs = Ok(jobs.iter().map(job).collect());
}

#[rstest]
#[case::mended(|it: &mut Snapshot| ran(it, &[(600, JobState::Failed("A".into())), (300, JobState::Complete)]), Fine, "job/j300 in ns succeeded")]
#[case::failing(|it: &mut Snapshot| ran(it, &[(600, JobState::Complete), (300, JobState::Failed("DeadlineExceeded".into())), (1, JobState::Starting)]), Warning, "job/j300 in ns, failed: DeadlineExceeded")]
#[case::running(|it: &mut Snapshot| ran(it, &[(600, JobState::Running), (300, JobState::Starting)]), Fine, "is running")]
#[case::never_starts(|it: &mut Snapshot| ran(it, &[(600, JobState::Starting)]), Warning, "has been stuck for 10m")]
#[case::never_ends(|it: &mut Snapshot| ran(it, &[(DAY, JobState::Running)]), Warning, "kubectl -n ns delete job/j86400")]
#[case::forbidden(|it: &mut Snapshot| it.jobs = failed(Code::Forbidden), Unknown, "forbidden")]
fn rollout_job(#[case] spoil: Spoil, #[case] status: Status, #[case] text: &str) {
    assert_check(Check::RolloutJob, spoil, status, text);
}

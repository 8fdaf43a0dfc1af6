//! Histories in which a rollout could lie, or do harm.

use super::*;

const INSECURE: &str = "1 controller runs with allowInsecureRegistry=true";

fn insecure(is_on: bool) -> Value {
    json!({"controller": {"allowInsecureRegistry": is_on}})
}

#[test]
fn the_new_controller_crashes_and_the_run_is_repeated() {
    with_fleet(Wiring::Pinned, |fleet| {
        fleet.nodes.set_program("case $2 in *=7s) echo 'panic: no' >&2; exit 2; esac");
        fleet.sync(both(7));
        fleet.rollout("", 1, [true, false]).says("held back");
        for args in ["", "--wait 0", "--force"] {
            fleet
                .rollout(args, 1, NEITHER)
                .says("pod bootc-operator-controller-manager-")
                .says("panic: no");
        }
        fleet.sync(both(8));
        fleet.rollout("", 0, [true, true]);
    });
}

#[rstest]
fn insecure_registries_go_on_a_node_reboots_and_they_go_off(
    #[values(Wiring::Pinned, Wiring::Logs)] wiring: Wiring,
) {
    with_fleet(wiring, |fleet| {
        fleet.sync(insecure(false));
        fleet.rollout("", 0, NEITHER);
        fleet.sync(insecure(true));
        fleet.nodes.boot("node-0");
        fleet.sync(insecure(false));
        sees(fleet.cluster, "controller-pods", "warning", INSECURE);
        fleet.nodes.rotate_logs();
        // With neither a pin nor a log, nothing shows what that node's daemon loaded either.
        fleet.rollout("", 0, [true, matches!(wiring, Wiring::Logs)]);
        sees(fleet.cluster, "controller-pods", "ok", "allowInsecureRegistry=false");
    });
}

#[test]
fn an_owner_restores_the_pod_template() {
    with_fleet(Wiring::Pinned, |fleet| {
        fleet.sync(json!({"controller": {"tagResolutionPeriodSeconds": 60}}));
        // The old pod is replaced only once a new one is Ready, so it outlives each restart.
        fleet.nodes.set_program("exit 99");
        for _ in 0..2 {
            let restore = || {
                fleet.until_restarted("deployment");
                let annotations = json!({"bootc-config/restarted-for": null});
                fleet.set(
                    0,
                    "PATCH",
                    json!({"spec": {"template": {"metadata": {"annotations": annotations}}}}),
                );
            };
            fleet.during("", 1, NEITHER, restore).says("was undone").says("OLM");
        }
        eventually("only the old pods are left", || {
            fleet.kubectl("get pods -o name").ok().stdout.lines().count() == 4
        });
        fleet.nodes.set_program("");
        fleet.rollout("", 0, [true, false]);
    });
}

#[rstest]
fn logs_rotate_and_then_answer_500(#[values(Wiring::Pinned, Wiring::Logs)] wiring: Wiring) {
    with_fleet(wiring, |fleet @ Fleet { cluster, nodes }| {
        nodes.fail_logs(true);
        let exit = if matches!(wiring, Wiring::Logs) { 2 } else { 0 };
        fleet.rollout("--wait 5s", exit, NEITHER);
        nodes.fail_logs(false);
        fleet.rollout("", 0, NEITHER);
        nodes.rotate_logs();
        for fails in [false, true] {
            nodes.fail_logs(fails);
            sees(cluster, "daemon-pods", "ok", "3 daemons run with 300");
            fleet.rollout("", 0, NEITHER);
        }
        nodes.fail_logs(false);
        fleet.sync(poll(60));
        fleet.rollout("", 0, [false, true]);
    });
}

#[test]
fn the_checksum_of_0_1_0_gives_no_success_and_no_restart() {
    with_fleet(Wiring::Logs, |fleet| {
        let outcome = fleet.rollout("--dry-run -o json", 0, NEITHER).json();
        let note = |index: usize| json!({"metadata": {"annotations": {"bootc-config/checksum": outcome["workloads"][index]["checksum"]}}});
        (0..2).for_each(|index| _ = fleet.set(index, "PATCH", note(index)));
        fleet.sync(insecure(true));
        fleet.nodes.boot("node-0");
        fleet.sync(insecure(false));
        fleet.nodes.rotate_logs();
        fleet.kubectl("delete pod --field-selector spec.nodeName=node-0 -l app.kubernetes.io/component=daemon").ok();
        fleet.rollout("", 2, [true, false]).says("nothing shows what bootc-operator-daemon-");
    });
}

#[test]
fn a_node_reboots_during_the_rollout() {
    with_fleet(Wiring::Pinned, |fleet| {
        fleet.sync(both(60));
        let output = fleet.during("", 0, [true, true], || {
            fleet.until("pods", "{..initContainerStatuses..message}", "\"value\":60");
            fleet.nodes.boot("node-0");
        });
        assert!(!output.stderr.contains("revert"), "{output:#?}");
        fleet.until("pods", "{..lastState..reason}", "Unknown");
    });
}

#[test]
fn a_node_is_unreachable() {
    with_fleet(Wiring::Pinned, |fleet| {
        fleet.nodes.go_silent("node-1");
        fleet.sync(poll(60));
        fleet.rollout("--wait 6s", 2, [false, true]).says("node node-1 has not been Ready for");
        fleet.until("pods", "{..deletionGracePeriodSeconds}", "30");
        fleet
            .rollout("--wait 2s", 2, NEITHER)
            .says("stays Terminating")
            .says("kubectl delete node node-1");
        fleet.nodes.boot("node-1");
        fleet.rollout("", 0, NEITHER);
    });
}

#[test]
fn a_node_is_staging_draining_or_rebooting() {
    with_fleet(Wiring::Pinned, |fleet| {
        fleet.sync(both(60));
        for (annotations, desired, reason, words) in [
            (json!({}), "Staged", "Staging", "node-1 is Staging"),
            (
                json!({"bootc.dev/in-reboot-slot": ""}),
                "Staged",
                "Staged",
                "node-1 is being drained",
            ),
            (json!({}), "Booted", "Staged", "node-1 is Rebooting"),
            (json!({}), "Booted", "Rebooting", "node-1 is Rebooting, and has not been idle for 3d"),
        ] {
            fleet.bootc_node(annotations, desired, reason);
            fleet.rollout("--wait 0", 1, NEITHER).says(words).says("--force");
        }
        fleet.rollout("--force", 0, [true, true]);
        fleet.sync(both(90));
        fleet.bootc_node(json!({}), "Staged", "Staged");
        fleet.rollout("--wait 0", 0, [true, true]);
    });
}

#[test]
fn a_node_has_gained_a_taint() {
    with_fleet(Wiring::Pinned, |fleet| {
        // Once the new pods have settled, nothing but the taint can hold a run.
        fleet.rollout("", 0, NEITHER);
        fleet.nodes.taint("node-2", json!([{"key": "repair", "effect": "NoSchedule"}]));
        fleet.sync(poll(60));
        fleet
            .rollout("--wait 2s", 1, NEITHER)
            .says("on node node-2 has the taint repair:NoSchedule");
        // Every daemon tolerates a cordon.
        fleet.nodes.taint(
            "node-2",
            json!([{"key": "node.kubernetes.io/unschedulable", "effect": "NoSchedule"}]),
        );
        fleet.rollout("", 0, [false, true]).says("the new values show in 3 pods");
    });
}

#[test]
fn a_second_configuration_appears_under_force() {
    with_fleet(Wiring::Pinned, |fleet| {
        fleet.sync(both(60));
        fleet.nodes.set_program("exit 99");
        let meanwhile = || {
            fleet.until_restarted("deployment");
            fleet.cluster.create("b", json!({}));
        };
        fleet.during("--force", 1, [true, false], meanwhile).says("has 2: a, b");
    });
}

#[test]
fn the_controller_never_becomes_ready() {
    with_fleet(Wiring::Pinned, |fleet| {
        fleet.sync(both(60));
        fleet.nodes.set_program("exit 99");
        fleet.rollout("--wait 5s", 2, [true, false]);
        fleet.until("pods", "{..initContainerStatuses..message}", "\"value\":60");
        fleet.rollout("--wait 1s", 2, NEITHER).says("on node node-0 has not been Ready for");
    });
}

#[test]
fn the_values_change_late_in_the_wait() {
    with_fleet(Wiring::Pinned, |fleet| {
        fleet.sync(poll(60));
        let meanwhile = || {
            fleet.until_restarted("daemonset");
            fleet.until("pods", "{..initContainerStatuses..message}", "\"value\":60");
            fleet.sync(both(90));
        };
        fleet.during("", 0, [true, true], meanwhile);
        let report = cli_on(fleet.cluster, "doctor").run();
        report.says("3 daemons run with 90 (").says("tagResolutionPeriodSeconds=90\n");
    });
}

#[test]
fn a_daemon_is_pending_missing_or_cannot_load() {
    with_fleet(Wiring::Pinned, |fleet @ Fleet { cluster, nodes }| {
        let evict = || {
            fleet
                .kubectl(
                    "delete pod --grace-period=0 --force --field-selector spec.nodeName=node-2",
                )
                .ok()
        };
        cluster.create("a", json!({}));
        cluster.create("b", json!({}));
        evict();
        sees(cluster, "daemon-pods", "fault", "[multiple-configs]");
        assert_eq!(nodes.log_requests(), 0);
        cluster.clear();
        fleet.rollout("", 0, NEITHER);

        nodes.go_silent("node-2");
        cluster.send(
            "PATCH",
            "/api/v1/nodes/node-2/status",
            &json!({"status": {"conditions": null}}),
        );
        evict();
        sees(cluster, "daemon-pods", "warning", "on node node-2 has been Pending");
        fleet.rollout("--wait 1s", 2, NEITHER).says("on node node-2 has been Pending");

        let quota = "/api/v1/namespaces/bootc-operator/resourcequotas";
        cluster.send(
            "POST",
            quota,
            &json!({"metadata": {"name": "a"}, "spec": {"hard": {"pods": "0"}}}),
        );
        cluster.send(
            "PATCH",
            &format!("{quota}/a/status"),
            &json!({"status": {"hard": {"pods": "0"}, "used": {"pods": "0"}}}),
        );
        eventually("no pod can be made", || {
            fleet.kubectl("run a --image a --dry-run=server").run().code == 1
        });
        evict();
        sees(cluster, "daemon-pods", "fault", "1 desired pod missing, on node-2");
        fleet.rollout("--wait 1s", 2, NEITHER).says("missing, on node-2");
    });
}

#[test]
fn the_api_server_restarts_and_briefly_refuses() {
    on(&Cluster::with(Crd::Ours), Wiring::Pinned, |fleet| {
        fleet.sync(both(60));
        let meanwhile = || {
            fleet.until_restarted("deployment");
            fleet
                .cluster
                .restart_api_server(|| std::thread::sleep(std::time::Duration::from_secs(2)));
        };
        fleet
            .during("--wait 4m", 0, [true, true], meanwhile)
            .says("waiting: cannot reach the API server");

        // The real server's moment of refusal is too short to hit at will.
        fleet.sync(poll(90));
        std::thread::scope(|scope| {
            let proxy = Scripted::start(scope, |request, out| match request.number {
                ..20 => bootc_config_testkit::respond(out, 403, r#"{"message": "not yet"}"#),
                _ => fleet.cluster.forward(request, out),
            });
            let output = fleet.expect(0, [true, true], || {
                cli("rollout").env("KUBECONFIG", proxy.kubeconfig()).run()
            });
            assert!(!output.stderr.contains("not yet"), "{output:#?}");
        });
    });
}

//! What `doctor` reads of the workloads and of their pods.

use bootc_config_testkit::{Cluster, Crd, Nodes, Run, poll};
use serde_json::json;

use crate::cli_on;
use crate::doctor::{fixes, sees};

#[test]
fn flags_are_found_behind_exec_and_removed() {
    let cluster = Cluster::shared(Crd::Ours);
    cluster.kubectl("apply -k tests/operator").ok();
    let args =
        ["--tag-resolution-interval", "$(PERIOD)", "--leader-elect", "-allow-insecure-registry"];
    let patch = json!({"spec": {"template": {"spec": {"containers": [{"name": "manager", "args": args}]}}}});
    cluster
        .kubectl("-n bootc-operator patch deployment/bootc-operator-controller-manager -p")
        .arg(patch.to_string())
        .ok();
    fixes(
        &cluster,
        "controller-flags",
        "warning",
        "--tag-resolution-interval shadows spec.controller",
    );
    let left =
        cluster.kubectl("-n bootc-operator get deployment -o jsonpath={..containers[0].args}").ok();
    assert_eq!(left.json(), json!(["--leader-elect"]));
}

#[test]
fn an_operator_with_its_own_loader_is_judged_by_its_log() {
    let cluster = Cluster::shared(Crd::Newer);
    cluster.kubectl("apply -f tests/operator/workloads.yaml").ok();
    let uid = cluster.create("a", poll(60))["metadata"]["uid"].take();
    std::thread::scope(|scope| {
        let line = json!({"msg": "Loaded operator configuration", "source": "BootcOperatorConfig/a", "uid": uid, "generation": 1});
        let nodes = Nodes::start(scope, &cluster);
        nodes.add_daemons("own", 1, "", &line.to_string());
        sees(&cluster, "daemon-pods", "ok", "1 daemon runs with 60");
        cluster.patch("a", json!({"spec": poll(9)}));
        sees(&cluster, "daemon-pods", "warning", "with generation 1 of BootcOperatorConfig/a");
    });
}

#[test]
fn a_fleet_takes_one_line_and_logs_only_where_nothing_is_pinned() {
    // As the init container of 0.2.0 writes it, and as `exec` has logged it since 0.1.0.
    let message = r#"{"version":1,"config":null,"settings":{"daemon.statusPollPeriodSeconds":{"value":60,"source":"resource"}}}"#;
    let log = "bootc-config: no configuration\nbootc-config: daemon.statusPollPeriodSeconds=300s (default)\n";
    let cluster = Cluster::with(Crd::Ours);
    cluster.kubectl("apply -k tests/operator").ok();
    cluster.create("a", poll(60));
    std::thread::scope(|scope| {
        let nodes = Nodes::start(scope, &cluster);
        nodes.add_daemons("new", 1200, message, "");
        nodes.add_daemons("old", 100, "", log);
        let (output, mib) = cli_on(&cluster, "doctor --timeout 60s").peak_memory();
        output
            .exits(0)
            .says("1,200 daemons run with 60, and 100 with 300: old-0, old-1, old-10 and 97 more");
        assert_eq!(nodes.log_requests(), 100);
        assert!(
            mib < 64 && (2..=32).contains(&nodes.most_in_flight()),
            "{mib} MiB, {}",
            nodes.most_in_flight()
        );
    });
}

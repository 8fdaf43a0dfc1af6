use bootc_config_testkit::{Cluster, Crd, Run, shell};
use serde_json::{Value, json};

use crate::cli_on;
use crate::doctor::{cures, sees};

const PODS: &str = "/api/v1/namespaces/bootc-operator/pods";

fn with_workloads() -> Cluster {
    let cluster = Cluster::with(Crd::Ours);
    cluster.kubectl("apply -k tests/operator").ok();
    cluster
}

/// No kubelet runs here, so the test reports when the container started.
fn start_pod(cluster: &Cluster, name: &str, started: &str) {
    let labels = json!({"app.kubernetes.io/name": "bootc-operator", "app.kubernetes.io/component": "daemon"});
    let metadata =
        json!({"name": name, "labels": labels, "annotations": {"padding": "x".repeat(8000)}});
    let mut pod = cluster.send(
        "POST",
        PODS,
        &json!({"metadata": metadata, "spec": {"containers": [{"name": "daemon", "image": "a"}]}}),
    );
    pod["status"]["containerStatuses"] =
        json!([{"name": "daemon", "state": {"running": {"startedAt": started}}}]);
    cluster.send("PUT", &format!("{PODS}/{name}/status"), &pod);
}

#[test]
fn a_flag_that_shadows_the_resource_is_found_behind_exec() {
    let cluster = with_workloads();
    let target = "-n bootc-operator deployment/bootc-operator-controller-manager";
    let set_args = |args: Value| {
        let patch = json!({"spec": {"template": {"spec": {"containers": [{"name": "manager", "args": args}]}}}});
        cluster.kubectl(&format!("patch {target} -p")).arg(patch.to_string()).ok();
    };
    set_args(json!([
        "--tag-resolution-interval",
        "$(PERIOD)",
        "--leader-elect",
        "-allow-insecure-registry"
    ]));
    cures(
        &cluster,
        "controller-flags",
        "warning",
        "--tag-resolution-interval shadows spec.controller.tagResolutionPeriodSeconds",
    );
    let left =
        cluster.kubectl(&format!("get {target} -o jsonpath={{..containers[0].args}}")).ok().json();
    assert_eq!(left, json!(["--leader-elect"]));
    set_args(json!(["--allow-insecure-registry", "false"]));
    cures(&cluster, "controller-flags", "fault", "Go would read true");
}

#[test]
fn the_pods_of_5000_nodes_are_one_line_and_never_a_fault() {
    let cluster = with_workloads();
    start_pod(&cluster, "old", "2001-01-01T00:00:00Z");
    sees(&cluster, "daemon-pods", "ok", "no edit");
    cluster.create("cluster", json!({"daemon": {"statusPollPeriodSeconds": 60}}));
    std::thread::scope(|scope| {
        for thread in 0..8 {
            let cluster = &cluster;
            scope.spawn(move || {
                (1..5000).skip(thread).step_by(8).for_each(|node| {
                    start_pod(cluster, &format!("new-{node}"), "2999-01-01T00:00:00Z")
                })
            });
        }
    });
    let (output, mib) = cli_on(&cluster, "doctor --timeout 60s").peak_memory();
    output.exits(0).says("1 of 5000 running containers started before").says("0 of 0 running");
    assert!(mib < 100, "{mib} MiB");

    let fix = sees(&cluster, "daemon-pods", "warning", "may have old values")["fix"].take();
    cluster
        .aim(shell(fix.as_str().unwrap()))
        .ok()
        .says("daemonset.apps/bootc-operator-daemon restarted");
    // What the DaemonSet's controller would do next.
    cluster.send("DELETE", &format!("{PODS}/old"), &Value::Null);
    sees(&cluster, "daemon-pods", "ok", "0 of 4999");
}

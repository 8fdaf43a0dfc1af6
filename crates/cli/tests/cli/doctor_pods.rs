//! `doctor` and the workloads, on nodes that serve logs.

use bootc_config_testkit::PodState::{self, Crashing, Pending, Running};
use bootc_config_testkit::{Cluster, Crd, Nodes, Run, Shared, poll};
use rstest::rstest;
use serde_json::{Value, json};

use crate::cli_on;
use crate::doctor::{fixes, sees};

const NAMESPACE: &str = "bootc-operator";

pub fn with_workloads(crd: Crd) -> Shared {
    let cluster = Cluster::shared(crd);
    cluster.kubectl("apply -k tests/operator").ok();
    cluster
}

pub fn set_args(cluster: &Cluster, workload: &str, args: Value) {
    let container = if workload.starts_with("daemonset") { "daemon" } else { "manager" };
    let patch = json!({"spec": {"template": {"spec": {"containers": [{"name": container, "args": args}]}}}});
    cluster.kubectl(&format!("-n {NAMESPACE} patch {workload} -p")).arg(patch.to_string()).ok();
}

/// What `exec` of 0.1.0 logs.
pub fn daemon_log(seconds: u32) -> String {
    format!(
        "bootc-config: configuration \"a\", uid u, generation 1\nbootc-config: daemon.statusPollPeriodSeconds={seconds}s (resource)\nstarted\n"
    )
}

const CONTROLLER: &str = "deployment/bootc-operator-controller-manager";

#[rstest]
#[case::shadowing(Crd::Ours, json!(["--tag-resolution-interval", "$(PERIOD)", "--leader-elect", "-allow-insecure-registry"]), "warning", "--tag-resolution-interval shadows spec.controller.tagResolutionPeriodSeconds")]
#[case::misread(Crd::Ours, json!(["--leader-elect", "--allow-insecure-registry", "no"]), "fault", "Go would read true")]
#[case::another_design(Crd::Newer, json!(["--tag-resolution-interval=1m", "--leader-elect"]), "warning", "depends on this version")]
fn a_flag_is_found_behind_exec_and_removed(
    #[case] crd: Crd,
    #[case] args: Value,
    #[case] status: &str,
    #[case] cause: &str,
) {
    let cluster = with_workloads(crd);
    set_args(&cluster, CONTROLLER, args);
    fixes(&cluster, "controller-flags", status, cause);
    assert_eq!(
        cluster
            .kubectl(&format!(
                "-n {NAMESPACE} get {CONTROLLER} -o jsonpath={{..containers[0].args}}"
            ))
            .ok()
            .json(),
        json!(["--leader-elect"])
    );
}

fn own_line(fields: &str) -> Option<String> {
    Some(format!(
        "2026-01-01T00:00:00Z\tINFO\tsetup\tLoaded operator configuration\t{{{fields}}}\n"
    ))
}

/// The stored period is 60, in generation 2. `UID` stands for the object's.
#[rstest]
#[case::all_current(vec![(Running, Some(daemon_log(60))); 2], "ok", "2 daemons run with 60 (statusPollPeriodSeconds)")]
#[case::one_stale(vec![(Running, Some(daemon_log(60))), (Running, Some(daemon_log(300)))], "warning", "1 daemon runs with 60, and 1 with 300: pod-1 would now load 60")]
#[case::a_rotated_log(vec![(Running, Some(daemon_log(60))), (Running, Some("later\n".into()))], "unknown", "no evidence for 1 daemon (pod-1)")]
#[case::an_unreadable_log(vec![(Running, None)], "unknown", "the log cannot be read")]
#[case::a_crash(vec![(Running, Some(daemon_log(60))), (Crashing, Some("bootc-config: error: [forbidden] no\n".into()))], "fault", "1 pod in CrashLoopBackOff (pod-1): [forbidden] no")]
#[case::all_pending(vec![(Pending, None); 2], "fault", "2 pods Pending: ImagePullBackOff")]
#[case::no_pod(vec![], "warning", "has no pod")]
#[case::its_own_loader(vec![(Running, own_line(r#""source": "BootcOperatorConfig/a", "uid": "UID", "generation": 2, "cliOverrides": []"#))], "ok", "runs with 60")]
#[case::its_own_loader_in_json(vec![(Running, Some(r#"{"msg":"Loaded operator configuration","source":"BootcOperatorConfig/a","uid":"UID","generation":1}"#.into()))], "warning", "with generation 1 of BootcOperatorConfig/a")]
#[case::its_own_loader_on_defaults(vec![(Running, own_line(r#""source": "defaults", "cliOverrides": []"#))], "warning", "runs with the defaults")]
fn pods_are_judged_by_their_logs(
    #[case] pods: Vec<(PodState, Option<String>)>,
    #[case] status: &str,
    #[case] cause: &str,
) {
    let cluster = with_workloads(Crd::Ours);
    cluster.create("a", json!({}));
    let uid = cluster.patch("a", json!({"spec": poll(60)}))["metadata"]["uid"].take();
    std::thread::scope(|scope| {
        let nodes = Nodes::start(scope, &cluster);
        for (index, (state, log)) in pods.into_iter().enumerate() {
            let log = log.map(|log| log.replace("UID", uid.as_str().unwrap()));
            nodes.add_pod(NAMESPACE, &format!("pod-{index}"), "daemon", state, log.as_deref());
        }
        sees(&cluster, "daemon-pods", status, cause);
    });
}

#[test]
fn a_value_that_flux_drops_is_still_on_in_the_controller_and_the_daemons_are_fine() {
    let cluster = with_workloads(Crd::Ours);
    let sync = |spec: Value| {
        cluster
            .kubectl("apply --server-side --field-manager flux -f -")
            .feed(bootc_config_testkit::config("a", spec).to_string())
            .exits(0)
    };
    sync(json!({"controller": {"allowInsecureRegistry": true}}));
    std::thread::scope(|scope| {
        let nodes = Nodes::start(scope, &cluster);
        for component in ["controller", "daemon"] {
            let log = cli_on(&cluster, &format!("exec {component} -- true")).ok().stderr;
            nodes.add_pod(NAMESPACE, component, component, Running, Some(&log));
        }
        sync(json!({}));
        let check = sees(
            &cluster,
            "controller-pods",
            "warning",
            "1 controller runs with allowInsecureRegistry=true",
        );
        assert_eq!(check["fix"], "bootc-config rollout -n bootc-operator");
        sees(&cluster, "daemon-pods", "ok", "runs with 300");
    });
}

#[test]
fn a_workload_that_does_not_read_the_configuration() {
    let cluster = Cluster::shared(Crd::Ours);
    cluster.kubectl("apply -f tests/operator/workloads.yaml").ok();
    std::thread::scope(|scope| {
        let nodes = Nodes::start(scope, &cluster);
        nodes.add_pod(NAMESPACE, "a", "daemon", Running, Some("started\n"));
        assert!(
            sees(&cluster, "daemon-pods", "warning", "no sign of reading")["help"]
                .as_str()
                .unwrap()
                .contains("kustomize component")
        );
    });
}

#[test]
fn five_thousand_pods_take_one_line_little_memory_and_few_requests_at_once() {
    let cluster = Cluster::with(Crd::Ours);
    cluster.kubectl("apply -k tests/operator").ok();
    cluster.create("a", poll(60));
    std::thread::scope(|scope| {
        let nodes = Nodes::start(scope, &cluster);
        nodes.add_fleet(4998, &daemon_log(60));
        for name in ["old-0", "old-1"] {
            nodes.add_pod(NAMESPACE, name, "daemon", Running, Some(&daemon_log(300)));
        }
        let (output, mib) = cli_on(&cluster, "doctor --timeout 60s").peak_memory();
        output.exits(0).says("4,998 daemons run with 60, and 2 with 300: old-0, old-1");
        assert!(
            mib < 100 && (2..=32).contains(&nodes.most_in_flight()),
            "{mib} MiB, {}",
            nodes.most_in_flight()
        );
    });
}

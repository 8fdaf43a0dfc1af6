//! `rollout`, with Kubernetes' own controllers where pods must come and go.

use bootc_config_testkit::PodState::Running;
use bootc_config_testkit::{
    Cluster, Crd, Nodes, Output, Run, Scripted, config, eventually, poll, shell,
};
use rstest::rstest;
use serde_json::{Value, json};

use crate::doctor::sees;
use crate::doctor_pods::{daemon_log, set_args, with_workloads};
use crate::{cli, cli_on};

const NAMESPACE: &str = "bootc-operator";
const DAEMON: &str = "daemonset/bootc-operator-daemon";

/// The pod templates of the controller and of the daemon.
fn templates(cluster: &Cluster) -> [Value; 2] {
    ["deployments", "daemonsets"].map(|kind| cluster.send("GET", &format!("/apis/apps/v1/namespaces/{NAMESPACE}/{kind}"), &Value::Null)["items"][0]["spec"]["template"].take())
}

/// The result of `run`, and whether it restarted the controller and the daemon.
fn restarts(cluster: &Cluster, run: impl FnOnce() -> Output) -> (Output, [bool; 2]) {
    let before = templates(cluster);
    let (output, after) = (run(), templates(cluster));
    (output, [0, 1].map(|index| before[index] != after[index]))
}

fn rollout(cluster: &Cluster, args: &str) -> (Output, [bool; 2]) {
    restarts(cluster, || cli_on(cluster, &format!("rollout --wait 0 {args}")).run())
}

fn sync(cluster: &Cluster, spec: Value) {
    cluster
        .kubectl("apply --server-side --field-manager flux -f -")
        .feed(config("a", spec).to_string())
        .exits(0);
}

fn while_pods_run(cluster: &Cluster, test: impl FnOnce(&Nodes<'_>)) {
    std::thread::scope(|scope| {
        let nodes = Nodes::start(scope, cluster);
        let _controllers = nodes.run(scope);
        eventually("all pods run", || {
            cli_on(cluster, "doctor").run().stdout.contains("3 daemons run")
        });
        sees(cluster, "controller-pods", "ok", "1 controller runs");
        test(&nodes);
    });
}

#[test]
fn a_change_reaches_every_pod_through_the_cron_jobs_own_account() {
    let cluster = with_workloads(Crd::Ours);
    cluster.apply_chart(&json!({"kubewarden": {"enabled": false}, "rollout": {"enabled": true, "image": "a", "wait": "2m"}}));
    let job = cluster.kubectl("-n bootc-operator get cronjob bootc-config-rollout -o jsonpath={.spec.jobTemplate.spec.template.spec}").ok().json();
    let account = job["serviceAccountName"].as_str().unwrap();
    let cron = || {
        let args = job["containers"][0]["args"]
            .as_array()
            .unwrap()
            .iter()
            .map(|word| word.as_str().unwrap());
        restarts(&cluster, || {
            cluster
                .pod_with_binary(NAMESPACE, account)
                .args(["--remount-ro", "/", "/bootc-config/bootc-config"])
                .args(args)
                .ok()
        })
    };
    while_pods_run(&cluster, |_| {
        assert_eq!(cron().1, [false, false]);

        sync(&cluster, poll(60));
        sees(&cluster, "daemon-pods", "warning", "3 daemons run with 300");
        let (output, restarted) = cron();
        output.says("3 of 3 pods show the new values").says("the new values show in 3 pods");
        assert_eq!(restarted, [false, true]);
        sees(&cluster, "daemon-pods", "ok", "3 daemons run with 60");

        // A GitOps tool applies the workloads again, and someone adds a label.
        let again = || {
            cluster.aim(shell("kubectl kustomize tests/operator | kubectl apply --server-side --force-conflicts --field-manager flux -f -")).ok()
        };
        assert_eq!(restarts(&cluster, again).1, [false, false]);
        cluster.patch("a", json!({"metadata": {"labels": {"a": "b"}}}));
        assert_eq!(cron().1, [false, false]);

        cluster.clear();
        assert_eq!(cron().1, [false, true]);
        sees(&cluster, "daemon-pods", "ok", "3 daemons run with 300");
    });
    cluster
        .kubectl(&format!("-n {NAMESPACE} get {DAEMON} --show-managed-fields -o yaml"))
        .ok()
        .says("manager: bootc-config-rollout");
    cluster.kubectl(&format!("-n {NAMESPACE} auth can-i patch daemonset/other --as system:serviceaccount:{NAMESPACE}:{account}")).run().exits(1);
}

#[test]
fn the_first_crash_ends_the_wait_and_the_way_back_works() {
    let cluster = with_workloads(Crd::Ours);
    while_pods_run(&cluster, |nodes| {
        nodes.set_program("case $1 in *=7s) echo 'panic: too often' >&2; exit 2; esac");
        let outcome = cli_on(
            &cluster,
            "apply --set daemon.statusPollPeriodSeconds=7 --rollout --wait 2m -o json",
        )
        .run()
        .exits(1)
        .json();
        let fault = &outcome["rollout"]["diagnostics"][0];
        assert!(
            fault["code"] == "crashed"
                && fault["message"].as_str().unwrap().ends_with("panic: too often"),
            "{outcome:#}"
        );
        let way_back = fault["help"].as_str().unwrap().split_once("with: ").unwrap().1;
        assert_eq!(
            way_back,
            "bootc-config apply --set daemon.statusPollPeriodSeconds=300 --rollout"
        );
        cluster.aim(shell(way_back)).ok();
        sees(&cluster, "daemon-pods", "ok", "3 daemons run with 300");
    });
}

#[test]
fn without_evidence_it_restarts_once_for_each_change_in_few_requests() {
    let cluster = with_workloads(Crd::Ours);
    let (output, restarted) = rollout(&cluster, "--dry-run");
    assert_eq!(
        (output.exits(0).stdout.matches("would be restarted").count(), restarted),
        (2, [false, false])
    );
    assert_eq!(rollout(&cluster, "").1, [true, true]);
    for seconds in [60, 300, 60] {
        sync(&cluster, poll(seconds));
        assert_eq!(
            [rollout(&cluster, "").1, rollout(&cluster, "").1],
            [[false, true], [false, false]]
        );
    }
    std::thread::scope(|scope| {
        let proxy = Scripted::start(scope, |request, out| cluster.forward(request, out));
        cli("rollout").env("KUBECONFIG", proxy.kubeconfig()).ok().says("is not complete");
        assert!(
            proxy.requests().len() <= 15
                && !proxy.requests().iter().any(|request| request.path.contains("/pods"))
        );
    });
    assert_eq!(rollout(&cluster, "--force").1, [true, true]);
}

#[test]
fn two_runs_at_once_write_the_same_template() {
    let cluster = with_workloads(Crd::Ours);
    // The rival runs whole between this run's reading and its first write.
    let after_rival = std::sync::OnceLock::new();
    std::thread::scope(|scope| {
        let proxy = Scripted::start(scope, |request, out| {
            if request.method == "PATCH" {
                after_rival.get_or_init(|| (rollout(&cluster, "").1, templates(&cluster)));
            }
            cluster.forward(request, out)
        });
        cli("rollout --wait 0 --timeout 60s").env("KUBECONFIG", proxy.kubeconfig()).ok();
    });
    assert_eq!(after_rival.get(), Some(&([true, true], templates(&cluster))));
}

#[rstest]
#[case::the_flag_wins("45s (flag)", false)]
#[case::the_flag_is_newer_than_the_pod("300s (default)", true)]
fn a_value_that_a_flag_overrides_restarts_nothing(#[case] logged: &str, #[case] restarted: bool) {
    let cluster = with_workloads(Crd::Ours);
    set_args(&cluster, DAEMON, json!(["--bootc-poll-interval=45s"]));
    std::thread::scope(|scope| {
        let nodes = Nodes::start(scope, &cluster);
        nodes.add_pod(
            NAMESPACE,
            "a",
            "daemon",
            Running,
            Some(&daemon_log(1).replace("1s (resource)", logged)),
        );
        sync(&cluster, poll(60));
        assert_eq!(rollout(&cluster, "").1[1], restarted);
        sync(&cluster, poll(90));
        assert_eq!(rollout(&cluster, "").1, [false, false]);
    });
}

#[test]
fn a_newer_field_restarts_its_own_component() {
    let cluster = with_workloads(Crd::Newer);
    rollout(&cluster, "");
    sync(&cluster, json!({"controller": {"pullSecretNamespaces": ["a"]}}));
    assert_eq!(rollout(&cluster, "").1, [true, false]);
}

#[rstest]
#[case::two_configurations(|cluster: &Cluster| ["a", "b"].iter().for_each(|name| _ = cluster.create(name, json!({}))), "has 2: a, b")]
#[case::a_bad_value(|cluster: &Cluster| _ = cluster.create("a", poll(1000000000.5)), "wrong-type")]
#[case::an_account_that_may_not_list(|cluster: &Cluster| _ = cluster.kubectl("-n bootc-operator set serviceaccount daemonset --all other").ok(), "bootc-operator:other may not list")]
#[case::a_misread_flag(|cluster: &Cluster| set_args(cluster, DAEMON, json!(["--allow-insecure-registry", "no"])), "Go would read true")]
fn nothing_is_touched_unless_a_new_pod_can_start(#[case] spoil: fn(&Cluster), #[case] cause: &str) {
    let cluster = with_workloads(Crd::Ours);
    spoil(&cluster);
    let (output, restarted) = rollout(&cluster, "--force");
    output.exits(1).says(cause);
    assert_eq!(restarted, [false, false]);
}

#[test]
fn the_daemons_wait_for_a_busy_node_unless_forced() {
    let cluster = with_workloads(Crd::Ours);
    let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
    let spec = json!({"group": "node.bootc.dev", "scope": "Cluster", "names": {"kind": "BootcNode", "plural": "bootcnodes"}, "versions": [{"name": "v1alpha1", "served": true, "storage": true, "schema": schema}]});
    cluster.send(
        "POST",
        "/apis/apiextensions.k8s.io/v1/customresourcedefinitions",
        &json!({"metadata": {"name": "bootcnodes.node.bootc.dev"}, "spec": spec}),
    );
    let node_is = |reason: &str| {
        let status = json!({"conditions": [{"type": "Idle", "status": "False", "reason": reason}]});
        let node = json!({"apiVersion": "node.bootc.dev/v1alpha1", "kind": "BootcNode", "metadata": {"name": "n"}, "status": status});
        eventually("the node is stored", || {
            cluster.kubectl("apply -f -").feed(node.to_string()).code == 0
        });
    };
    for (reason, controller) in [("Staging", true), ("Rebooting", false)] {
        node_is(reason);
        let (output, restarted) = rollout(&cluster, "");
        output.exits(1).says(&format!("held back by 1 BootcNode: n is {reason}"));
        assert_eq!(restarted, [controller, false]);
    }
    assert!(rollout(&cluster, "--force").1[1]);
    sync(&cluster, poll(60));
    node_is("Staged");
    assert_eq!(rollout(&cluster, "").1, [false, true]);
}

#[test]
fn a_rollout_that_does_not_end_in_time_is_no_success() {
    let cluster = with_workloads(Crd::Ours);
    let outcome = cli_on(&cluster, "rollout --wait 1s -o json").run().exits(2).json();
    assert_eq!(
        [
            &outcome["diagnostics"][0]["code"],
            &outcome["workloads"][0]["action"],
            &outcome["workloads"][1]["action"]
        ],
        ["timed-out", "restarted", "held"]
    );
}

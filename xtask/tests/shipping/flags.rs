//! The policy for flags, behind a real API server. The e2e tests run this with the real policy-server.

use bootc_config_testkit::{Cluster, Output, Run, tool};
use serde_json::{Value, json};

pub fn settings() -> Value {
    json!({"insecureRegistry": "deny", "statusPollPeriodSeconds": {"min": 30}})
}

fn kubectl(cluster: &Cluster, args: &str) -> Output {
    cluster.kubectl(&format!("-n default {args}")).run()
}

fn set_args(cluster: &Cluster, workload: &str, args: &[&str]) -> Output {
    let patch =
        json!([{"op": "add", "path": "/spec/template/spec/containers/0/args", "value": args}]);
    cluster
        .kubectl(&format!("-n default patch {workload} --type json -p"))
        .arg(patch.to_string())
        .run()
}

/// The operator as its chart installs it, so that the workloads lack both of their pods' labels.
/// Its daemon already breaks a limit.
pub fn install_operator(cluster: &Cluster) {
    let chart = "template op tests/operator-chart -n default --set nameOverride=renamed";
    cluster.kubectl("apply -f -").feed(tool("helm").args(chart.split(' ')).ok().stdout).exits(0);
    set_args(cluster, "daemonset/op-daemon", &["--bootc-poll-interval=1s"]).exits(0);
}

pub fn assert_only_new_bad_flags_are_denied(cluster: &Cluster) {
    set_args(cluster, "deployment/op-controller", &["--allow-insecure-registry"])
        .exits(1)
        .says("[insecure-registry]");
    set_args(cluster, "daemonset/op-daemon", &["--bootc-poll-interval=2s"])
        .exits(1)
        .says("[out-of-range]");
    set_args(cluster, "daemonset/op-daemon", &["--zap-devel", "--bootc-poll-interval=1s"]).exits(0);
    kubectl(cluster, "rollout restart deployment/op-controller daemonset/op-daemon").exits(0);

    kubectl(cluster, "create deployment other --image=a -- manager --allow-insecure-registry")
        .exits(0);
    let labels = json!({"app.kubernetes.io/name": "bootc-operator", "app.kubernetes.io/component": "controller"});
    let patch = json!({"spec": {"template": {"metadata": {"labels": labels}}}}).to_string();
    let mut relabel = cluster.kubectl("-n default patch deployment other -p");
    relabel.arg(patch).run().exits(1).says("[insecure-registry]");
}

pub fn assert_only_a_change_of_flags_needs_the_server(cluster: &Cluster) {
    set_args(cluster, "daemonset/op-daemon", &[]).exits(1).says("failed calling webhook");
    kubectl(cluster, "set env deployment/op-controller A=b")
        .exits(1)
        .says("failed calling webhook");
    kubectl(cluster, "set image deployment/op-controller manager=newer").exits(0);
    kubectl(cluster, "scale deployment/op-controller --replicas=2").exits(0);
    let restart = r#"{"spec":{"template":{"metadata":{"annotations":{"restartedAt":"now"}}}}}"#;
    kubectl(cluster, &format!("patch daemonset/op-daemon -p {restart}")).exits(0);

    kubectl(cluster, "create deployment third --image=a").exits(0);
    set_args(cluster, "deployment/third", &["--any"]).exits(0);
    let selector = json!({"matchExpressions": [{"key": "a", "operator": "DoesNotExist"}]});
    let template = json!({"spec": {"containers": [{"name": "a", "image": "a"}]}});
    let unlabelled = json!({"metadata": {"name": "unlabelled"}, "spec": {"selector": selector, "template": template}});
    cluster.send("POST", "/apis/apps/v1/namespaces/default/daemonsets", &unlabelled);
}

use std::sync::Arc;

use bootc_config_testkit::{Cluster, Crd, Run, config, embedded_webhook};
use serde_json::json;

use crate::{HEAD, cli, cli_on, with_period};

#[test]
fn bad_input_is_refused_before_any_cluster_is_needed() {
    for (args, input, cause) in [
        (
            "--set daemon.statusPollPeriodSecond=1",
            String::new(),
            "write daemon.statusPollPeriodSeconds",
        ),
        (
            "--unset spec.controller.allowInsecureRegistry",
            String::new(),
            "write controller.allowInsecureRegistry",
        ),
        ("--set daemon.statusPollPeriodSeconds=5m", String::new(), "write 300"),
        ("--set controller.allowInsecureRegistry", String::new(), "no value is given"),
        (
            "--set daemon.statusPollPeriodSeconds=1 --unset daemon.statusPollPeriodSeconds",
            String::new(),
            "both set and unset",
        ),
        ("-f -", with_period("0"), "out-of-range"),
        ("-f -", format!("{0}---\n{0}", with_period("1")), "multiple-configs"),
        ("-f - --replace", String::new(), "holds no BootcOperatorConfig"),
    ] {
        cli("apply").args(args.split(' ')).feed(input).exits(1).says(cause);
    }
    cli("apply").run().exits(2);
}

#[test]
fn merge_keeps_other_fields_replace_resets_only_ours_and_both_keep_the_rest() {
    let cluster = Cluster::with(Crd::Ours);
    cluster.add_newer_field("newer");
    let apply = |args: &str| cli_on(&cluster, &format!("apply {args}"));
    let mut object =
        config("mine", json!({"controller": {"tagResolutionPeriodSeconds": 7, "newer": "kept"}}));
    object["metadata"] = json!({"name": "mine", "labels": {"a": "b"}, "annotations": {"c": "d"}, "finalizers": ["example.com/hold"]});
    let before = cluster.send("POST", bootc_config_testkit::CONFIGS, &object);
    let state = || {
        let [live] = &cluster.configs()[..] else { panic!("not one configuration") };
        for key in ["uid", "labels", "annotations", "finalizers"] {
            assert_eq!(live["metadata"][key], before["metadata"][key]);
        }
        assert_eq!(live["spec"]["controller"]["newer"], "kept");
        json!([
            live["spec"]["controller"]["tagResolutionPeriodSeconds"],
            live["spec"]["daemon"]["statusPollPeriodSeconds"]
        ])
    };

    let diff = "- daemon.statusPollPeriodSeconds: 300\n+ daemon.statusPollPeriodSeconds: 45\n";
    apply("--set daemon.statusPollPeriodSeconds=45 --dry-run").ok().says(diff);
    apply("-f -")
        .feed(format!("{HEAD}spec: {{daemon: {{statusPollPeriodSecond: 1}}}}"))
        .exits(1)
        .says("write statusPollPeriodSeconds");
    apply("-f -")
        .feed(format!("{HEAD}spec: {{daemon: {{misspelt: }}}}"))
        .exits(1)
        .says("spec.daemon.misspelt");
    assert_eq!(cluster.configs(), std::slice::from_ref(&before));

    let merged = apply("-f -")
        .feed(with_period("45"))
        .exits(0)
        .says("\"mine\" updated")
        .says("300 -> 45")
        .says("keeps that name");
    assert!(merged.stdout.contains("restart daemonset/") && !merged.stdout.contains("deployment/"));
    assert_eq!(state(), json!([7, 45]));
    let again = apply("--set daemon.statusPollPeriodSeconds=45 -o json").ok().json();
    assert_eq!((&again["action"], &again["restart"]), (&json!("unchanged"), &json!([])));
    apply("--replace --set daemon.statusPollPeriodSeconds=50").ok().says("7 -> 300");
    assert_eq!(state(), json!([300, 50]));
    apply("--unset daemon.statusPollPeriodSeconds").ok().says("50 -> 300");
    assert_eq!(state(), json!([300, 300]));

    apply("-f -")
        .feed(format!("{HEAD}  labels: {{e: f}}\n  finalizers: [example.com/more]\nspec: {{}}"))
        .exits(0);
    let metadata = &cluster.configs()[0]["metadata"];
    assert_eq!(
        json!([metadata["labels"], metadata["finalizers"]]),
        json!([{"a": "b", "e": "f"}, ["example.com/hold", "example.com/more"]])
    );
    cluster.clear();
    apply("--replace").run().exits(1).says("is being deleted");
}

#[test]
fn a_backup_restores_as_one_object_or_as_a_list() {
    let cluster = Cluster::with(Crd::Ours);
    cluster.add_newer_field("newer");
    cluster.create(
        "mine",
        json!({"controller": {"newer": "yes"}, "daemon": {"statusPollPeriodSeconds": 2147483647}}),
    );
    let saved = cluster
        .patch("mine", json!({"metadata": {"labels": {"a": "1"}}, "status": {"ready": true}}));
    for what in [
        "bootcoperatorconfig mine -o yaml",
        "bootcoperatorconfigs -o yaml --show-managed-fields",
        "bootcoperatorconfigs -o json",
    ] {
        let backup = cluster.kubectl(&format!("get {what}")).ok().stdout;
        cluster.clear();
        assert_eq!(
            cli_on(&cluster, "apply -f -").feed(backup).exits(0).says("\"mine\" created").stderr,
            ""
        );
        let restored = &cluster.configs()[0];
        assert_eq!(
            (&restored["spec"], &restored["metadata"]["labels"]),
            (&saved["spec"], &saved["metadata"]["labels"])
        );
    }
    cluster.create("second", json!({}));
    cli_on(&cluster, "apply --replace").run().exits(1).says("has 2: mine, second");
}

#[test]
fn the_merged_result_is_judged_and_the_policy_is_quoted() {
    let cluster = Arc::new(Cluster::with(Crd::Upstream));
    cluster.create("cluster", json!({"daemon": {"statusPollPeriodSeconds": 2147483648_u32}}));
    let apply = |args: &str| cli_on(&cluster, &format!("apply {args}")).run();
    apply("--set controller.allowInsecureRegistry=true")
        .exits(1)
        .says("--unset daemon.statusPollPeriodSeconds");
    apply("--set daemon.statusPollPeriodSeconds=60").exits(0).says("2147483648 -> 60");

    cluster.deploy_policy();
    std::thread::scope(|scope| {
        let _policy =
            embedded_webhook(scope, &cluster, json!({"statusPollPeriodSeconds": {"min": 30}}));
        let denial = "denied the request: [out-of-range] spec.daemon.statusPollPeriodSeconds: 5 is below the policy's minimum of 30 (write at least 30)";
        apply("--set daemon.statusPollPeriodSeconds=5").exits(1).says(denial);
        apply("--set controller.allowInsecureRegistry=yes")
            .exits(0)
            .says("warning[server-warning]: [insecure-registry] ");
    });
    apply("--replace").exits(2).says("failed calling webhook");
}

#[test]
fn it_waits_for_the_crd_but_not_for_ever() {
    let cluster = Cluster::bare();
    cli_on(&cluster, "apply --replace --timeout 1s").run().exits(1).says("CRD not installed");
    std::thread::scope(|scope| {
        let waiting = scope.spawn(|| cli_on(&cluster, "apply --replace --timeout 60s").run());
        cluster.kubectl("apply -f deploy/install.yaml").ok();
        waiting.join().unwrap().exits(0).says("\"cluster\" created");
    });
}

#[test]
fn a_field_that_a_gitops_tool_applies_gets_a_warning() {
    let cluster = Cluster::shared(Crd::Ours);
    cluster
        .kubectl("apply --server-side --field-manager kustomize-controller -f -")
        .feed(with_period("60"))
        .exits(0);
    let warned = |set: &str| {
        cli_on(&cluster, &format!("apply -o json --set {set}")).ok().json()["diagnostics"].take()
    };
    assert_eq!(warned("controller.tagResolutionPeriodSeconds=9"), json!([]));
    assert_eq!(warned("daemon.statusPollPeriodSeconds=60"), json!([]));
    let warning = &warned("daemon.statusPollPeriodSeconds=9")[0];
    assert_eq!(
        [&warning["code"], &warning["path"]],
        ["conflict", "spec.daemon.statusPollPeriodSeconds"]
    );
    assert!(warning["message"].as_str().unwrap().contains("kustomize-controller"));
}

#[test]
fn the_restart_advice_is_printed_once_under_the_policy() {
    let cluster = Cluster::shared(Crd::Ours);
    cluster.deploy_policy();
    std::thread::scope(|scope| {
        let _policy = embedded_webhook(scope, &cluster, json!({}));
        let output = cli_on(&cluster, "apply --set daemon.statusPollPeriodSeconds=9").ok();
        assert_eq!((output.stdout + &output.stderr).matches("rollout restart").count(), 1);
    });
}

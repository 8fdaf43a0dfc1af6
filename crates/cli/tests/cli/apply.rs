use bootc_config_testkit::{CONFIGS, Cluster, Crd, Run, Shared, config, embedded_webhook};
use rstest::rstest;
use serde_json::{Value, json};

use crate::{HEAD, cli, cli_on, with_period};

#[rstest]
#[case::a_misspelt_name(
    "--set daemon.statusPollPeriodSecond=1",
    String::new(),
    "write daemon.statusPollPeriodSeconds"
)]
#[case::a_path_from_the_top(
    "--unset spec.controller.allowInsecureRegistry",
    String::new(),
    "write controller.allowInsecureRegistry"
)]
#[case::a_section("--unset daemon", String::new(), "is not a field")]
#[case::a_duration("--set daemon.statusPollPeriodSeconds=5m", String::new(), "write 300")]
#[case::no_value("--set controller.allowInsecureRegistry", String::new(), "no value is given")]
#[case::broken_yaml("--set controller.newer=[a", String::new(), "not valid YAML")]
#[case::set_and_unset(
    "--set daemon.statusPollPeriodSeconds=1 --unset daemon.statusPollPeriodSeconds",
    String::new(),
    "both set and unset"
)]
#[case::a_bad_file("-f -", with_period("0"), "out-of-range")]
#[case::two_configurations("-f -", format!("{0}---\n{0}", with_period("1")), "multiple-configs")]
#[case::an_empty_file("-f - --replace", String::new(), "holds no document")]
#[case::another_kind("-f - --replace", "apiVersion: v1\nkind: Pod".into(), "holds no BootcOperatorConfig")]
fn bad_input_is_refused_with_no_cluster(
    #[case] args: &str,
    #[case] input: String,
    #[case] cause: &str,
) {
    cli("apply").args(args.split(' ')).feed(input).exits(1).says(cause);
}

/// A configuration with metadata and a newer field, none of which `apply` may lose.
fn with_live_object() -> (Shared, Value) {
    let cluster = Cluster::shared(Crd::Newer);
    cluster.kubectl("apply -k tests/operator").ok();
    let mut object = config(
        "mine",
        json!({"controller": {"tagResolutionPeriodSeconds": 7, "pullSecretNamespaces": ["a"]}, "daemon": {"statusPollPeriodSeconds": 8}}),
    );
    object["metadata"] = json!({"name": "mine", "labels": {"a": "b"}, "annotations": {"c": "d"}, "finalizers": ["example.com/hold"]});
    let stored = cluster.send("POST", CONFIGS, &object);
    (cluster, stored)
}

/// `after` is the controller's period, the newer field and the daemon's period. This CRD has no
/// defaults, so a null shows that none was written.
#[rstest]
#[case::a_file("-f -", with_period("45"), json!([7, ["a"], 45]), "keeps that name")]
#[case::no_change("--set daemon.statusPollPeriodSeconds=8", String::new(), json!([7, ["a"], 8]), "\"mine\" unchanged")]
#[case::a_dry_run("--set daemon.statusPollPeriodSeconds=45 --dry-run", String::new(), json!([7, ["a"], 8]), "- daemon.statusPollPeriodSeconds: 8\n+ daemon.statusPollPeriodSeconds: 45\n")]
#[case::unset("--unset daemon.statusPollPeriodSeconds", String::new(), json!([7, ["a"], null]), "8 -> 300")]
#[case::replace("--replace --set daemon.statusPollPeriodSeconds=50", String::new(), json!([null, ["a"], 50]), "--prune removes them: controller.pullSecretNamespaces\n")]
#[case::prune("--replace --prune -f -", with_period("45"), json!([null, null, 45]), "[\"a\"] -> null")]
#[case::set_a_newer_field("--set controller.pullSecretNamespaces=[b,c]", String::new(), json!([7, ["b", "c"], 8]), "rollout restart deployment/")]
#[case::unset_a_newer_field("--unset controller.pullSecretNamespaces", String::new(), json!([7, null, 8]), "rollout restart deployment/")]
fn only_what_is_named_changes(
    #[case] args: &str,
    #[case] input: String,
    #[case] after: Value,
    #[case] says: &str,
) {
    let (cluster, before) = with_live_object();
    cli_on(&cluster, &format!("apply {args}")).feed(input).exits(0).says(says);
    let [live] = &cluster.configs()[..] else { panic!("not one configuration") };
    for key in ["uid", "labels", "annotations", "finalizers"] {
        assert_eq!(live["metadata"][key], before["metadata"][key]);
    }
    let (controller, daemon) = (&live["spec"]["controller"], &live["spec"]["daemon"]);
    assert_eq!(
        json!([
            controller["tagResolutionPeriodSeconds"],
            controller["pullSecretNamespaces"],
            daemon["statusPollPeriodSeconds"]
        ]),
        after
    );
}

#[rstest]
#[case::a_typo_in_a_file(
    "-f -",
    "{daemon: {statusPollPeriodSecond: 1}}",
    "write statusPollPeriodSeconds"
)]
#[case::an_unknown_null("-f -", "{daemon: {misspelt: }}", "spec.daemon.misspelt")]
#[case::a_wrong_type("--set controller.pullSecretNamespaces=a", "{}", "expected a list")]
#[case::a_misspelt_newer_field(
    "--set controller.pullSecretNamespace=[a]",
    "{}",
    "write controller.pullSecretNamespaces"
)]
#[case::a_misspelt_unset("--unset controller.nothing", "{}", "use one of")]
fn what_the_live_crd_does_not_take_is_not_written(
    #[case] args: &str,
    #[case] spec: &str,
    #[case] cause: &str,
) {
    let (cluster, before) = with_live_object();
    cli_on(&cluster, &format!("apply {args}"))
        .feed(format!("{HEAD}spec: {spec}"))
        .exits(1)
        .says(cause);
    assert_eq!(cluster.configs(), [before]);
}

#[test]
fn a_terminating_configuration_and_a_second_one_are_refused() {
    let (cluster, _) = with_live_object();
    cluster.clear();
    cli_on(&cluster, "apply --replace").run().exits(1).says("is being deleted");
    cluster.create("second", json!({}));
    cli_on(&cluster, "apply --replace").run().exits(1).says("has 2: mine, second");
}

#[rstest]
fn a_backup_restores(
    #[values(
        "bootcoperatorconfig mine -o yaml",
        "bootcoperatorconfigs -o yaml --show-managed-fields",
        "bootcoperatorconfigs -o json"
    )]
    what: &str,
) {
    let (cluster, saved) = with_live_object();
    cluster.send(
        "PATCH",
        &format!("{CONFIGS}/mine/status"),
        &json!({"status": {"observedGeneration": 1}}),
    );
    let backup = cluster.kubectl(&format!("get {what}")).ok().stdout;
    cli("check - --crd").arg(Crd::Newer.file()).feed(&backup).exits(0);
    cluster.patch("mine", json!({"metadata": {"finalizers": null}}));
    cluster.clear();
    assert_eq!(
        cli_on(&cluster, "apply -f -").feed(backup).exits(0).says("\"mine\" created").stderr,
        ""
    );
    for pointer in ["/spec", "/metadata/labels", "/metadata/finalizers"] {
        assert_eq!(cluster.configs()[0].pointer(pointer), saved.pointer(pointer));
    }
}

#[test]
fn the_merged_result_is_judged_and_the_policy_is_quoted() {
    let cluster = Cluster::shared(Crd::Upstream);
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
    cluster.kubectl("apply -k tests/operator").ok();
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
    cluster.kubectl("apply -k tests/operator").ok();
    cluster.deploy_policy();
    std::thread::scope(|scope| {
        let _policy = embedded_webhook(scope, &cluster, json!({}));
        let output = cli_on(&cluster, "apply --set daemon.statusPollPeriodSeconds=9").ok();
        assert_eq!((output.stdout + &output.stderr).matches("rollout restart").count(), 1);
    });
}

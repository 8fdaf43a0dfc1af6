//! kubectl, the API server, and a policy-server that pulls from a registry.

use std::sync::Barrier;

use bootc_config_testkit::{
    CONFIGS, Cluster, Crd, Output, PolicyServer, Registry, Run, cases, config, eventually, poll,
    shell,
};
use serde_json::{Value, json};

use crate::flags;

fn enforce(cluster: &Cluster, settings: Value) -> PolicyServer {
    let registry = Registry::start();
    cluster.deploy_policy();
    PolicyServer::enforcing(cluster, Some(&registry), &crate::push(&registry), settings)
}

fn kubectl(cluster: &Cluster, verb: &str, name: &str, period: Value) -> Output {
    let object = config(name, json!({"daemon": {"statusPollPeriodSeconds": period}}));
    cluster.kubectl(&format!("{verb} -f -")).feed(object.to_string())
}

/// Waits for the policy server's cache to hold `name`.
fn await_rival(cluster: &Cluster, name: &str) {
    eventually("the cache has it", || {
        kubectl(cluster, "create --dry-run=server", "trial", json!(1))
            .stderr
            .contains(&format!("\"{name}\" already exists"))
    });
}

#[test]
#[ignore = "needs policy-server; run `make e2e-tests`"]
fn a_terminating_configuration_is_a_rival_and_can_drop_its_finalizer() {
    let cluster = Cluster::shared(Crd::Upstream);

    // Stored before the policy came, and on its way out.
    cluster.create("stuck", json!({"daemon": {"statusPollPeriodSeconds": 2147483648_u32}}));
    cluster.patch("stuck", json!({"metadata": {"finalizers": ["example.com/hold"]}}));
    cluster.clear();
    let _server = enforce(&cluster, json!({}));
    kubectl(&cluster, "create", "old", json!(60)).exits(1).says("\"stuck\" already exists");
    cluster.patch("stuck", json!({"metadata": {"finalizers": null}}));
    assert!(cluster.configs().is_empty());
}

#[test]
#[ignore = "needs policy-server; run `make e2e-tests`"]
fn periods_that_the_crd_lets_through_are_denied_and_a_change_gets_its_warning() {
    let cluster = Cluster::shared(Crd::Upstream);
    let _server = enforce(&cluster, json!({}));

    kubectl(&cluster, "create", "old", json!(2147483648_u32))
        .exits(1)
        .says("[out-of-range] spec.daemon.statusPollPeriodSeconds: 2147483648 is too long");
    kubectl(&cluster, "create", "old", json!(1000000000.5))
        .exits(1)
        .says("expected a whole number of seconds, found 1000000000.5");
    kubectl(&cluster, "apply", "old", json!(300)).exits(0);
    kubectl(&cluster, "apply", "old", json!(60))
        .exits(0)
        .says("Warning: [restart-required] restart the daemon");
}

#[test]
#[ignore = "needs policy-server; run `make e2e-tests`"]
fn a_second_configuration_is_denied_until_the_first_is_deleted() {
    let cluster = Cluster::shared(Crd::Upstream);
    let _server = enforce(&cluster, json!({}));
    cluster.create("old", json!({}));
    await_rival(&cluster, "old");
    kubectl(&cluster, "create", "new", json!(60))
        .exits(1)
        .says("edit \"old\" instead, or delete it first");
    kubectl(&cluster, "create", "old", json!(60)).exits(1).says("(AlreadyExists)");

    cluster.clear();
    kubectl(&cluster, "create", "new", json!(60)).exits(0);
    let backup = cluster.kubectl("get bootcoperatorconfigs -o yaml").ok().stdout;
    cluster.clear();
    cluster.tool("bootc-config", "apply -f -").feed(backup).exits(0).says("\"new\" created");
}

#[test]
#[ignore = "needs policy-server; run `make e2e-tests`"]
fn while_the_server_is_down_only_changes_to_spec_are_refused() {
    let cluster = Cluster::shared(Crd::Upstream);
    cluster.create("new", json!({}));
    drop(enforce(&cluster, json!({})));
    cluster.kubectl("label bootcoperatorconfig new a=b").ok();
    kubectl(&cluster, "apply", "new", json!(61)).exits(1).says("failed calling webhook");
    cluster.kubectl("delete bootcoperatorconfig new").ok();
}

#[test]
#[ignore = "needs policy-server; run `make e2e-tests`"]
fn no_round_of_simultaneous_creates_stores_two_under_required_name() {
    let cluster = Cluster::shared(Crd::Ours);
    let _server = enforce(&cluster, json!({"requiredName": "c0"}));
    for _ in 0..30 {
        let start = Barrier::new(20);
        std::thread::scope(|scope| {
            for index in 0..20 {
                let (cluster, start, body) =
                    (&cluster, &start, config(&format!("c{}", index % 10), json!({})).to_string());
                scope.spawn(move || {
                    start.wait();
                    cluster.request("admin", "POST", CONFIGS, &body)
                });
            }
        });
        assert_eq!(
            cluster.configs().iter().map(|object| &object["metadata"]["name"]).collect::<Vec<_>>(),
            ["c0"]
        );
        cluster.clear();
    }
}

#[test]
#[ignore = "needs policy-server; run `make e2e-tests`"]
fn doctor_passes_and_fails_when_watch_is_withdrawn_or_the_policy_is_off() {
    let cluster = Cluster::shared(Crd::Ours);
    let _server = enforce(&cluster, json!({}));
    let doctor = || cluster.tool("bootc-config", "doctor").run();
    doctor().exits(0).says("the policy denied the probe, with code probe");
    cluster.create("mine", json!({}));
    doctor().exits(0).says("with code probe");

    cluster
        .kubectl("patch clusterrole bootc-config-policy-server --type json -p")
        .arg(r#"[{"op": "remove", "path": "/rules/0/verbs/2"}]"#)
        .ok();
    eventually("watch is withdrawn", || cluster.verbs("policy-server") == ["get", "list"]);
    let report = doctor().exits(1).says("may not watch").stdout;
    cluster
        .aim(shell(report.lines().find_map(|line| line.trim().strip_prefix("fix: ")).unwrap()))
        .ok();
    eventually("doctor passes again", || doctor().code == 0);

    cluster.remove_webhook();
    doctor().exits(1).says("the policy is not in force");
}

#[test]
#[ignore = "needs policy-server; run `make e2e-tests`"]
fn a_bad_flag_is_denied_while_a_restart_and_other_workloads_are_admitted() {
    let cluster = Cluster::with(Crd::Ours);
    flags::install_operator(&cluster);
    let server = enforce(&cluster, flags::settings());
    cluster.register_flags_webhook(server.port());
    flags::assert_only_new_bad_flags_are_denied(&cluster);
    drop(server);
    flags::assert_only_a_change_of_flags_needs_the_server(&cluster);
}

#[test]
#[ignore = "needs kwctl and policy-server; run `make e2e-tests`"]
fn kwctl_and_policy_server_each_pull_this_version_and_give_the_same_verdicts() {
    let (registry, cluster) = (Registry::start(), Cluster::with(Crd::Upstream));
    crate::push(&registry);
    let module =
        format!("registry://{}/bootc-config:v{}", registry.host(), env!("CARGO_PKG_VERSION"));
    cluster.deploy_policy();
    let _server = PolicyServer::enforcing(&cluster, Some(&registry), &module, json!({}));

    let cache = tempfile::tempdir().unwrap();
    let sources =
        cluster.file("kwctl.yml", json!({"insecure_sources": [registry.host()]}).to_string());
    // Unless told a name, kwctl expects the API server's certificate to have `kubernetes.default.svc`.
    cluster.kubectl("config set-cluster test --tls-server-name=127.0.0.1").ok();
    let both_say = |name: &str, period: u32, fault: Option<&str>| {
        let mut review: Value =
            serde_json::from_str(&cases::file("reviews/create-minimal.json")).unwrap();
        review["request"]["name"] = json!(name);
        review["request"]["object"] = config(name, poll(period));
        let mut kwctl =
            cluster.tool("kwctl", "run --sigstore-trust-config=/dev/null --allow-context-aware -r");
        kwctl
            .arg(cluster.file("review.json", review.to_string()))
            .env("XDG_CACHE_HOME", cache.path());
        let by_kwctl = kwctl.arg("--sources-path").arg(&sources).arg(&module).ok();
        assert_eq!(by_kwctl.json()["allowed"], fault.is_none(), "{}", by_kwctl.stdout);
        let by_server =
            kubectl(&cluster, "create", name, json!(period)).exits(fault.is_some().into());
        if let Some(fault) = fault {
            by_kwctl.says(fault);
            by_server.says(fault);
        }
    };
    both_say("first", 2147483648, Some("[out-of-range]"));
    both_say("first", 60, None);
    await_rival(&cluster, "first");
    both_say("second", 60, Some("[multiple-configs]"));
}

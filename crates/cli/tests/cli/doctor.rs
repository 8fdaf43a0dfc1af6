use std::sync::Arc;

use bootc_config_testkit::{Cluster, Crd, Run, embedded_webhook, eventually, shell};
use serde_json::{Value, json};

use crate::cli_on;

/// Each check by its id.
fn checks(cluster: &Cluster, args: &str) -> Value {
    let output = cli_on(cluster, &format!("doctor -o json {args}")).run();
    let checks = output.json()["checks"].as_array().unwrap().clone();
    assert_eq!(output.code == 1, checks.iter().any(|check| check["status"] == "fault"));
    checks.into_iter().map(|check| (check["id"].as_str().unwrap().to_owned(), check)).collect()
}

fn with_status(checks: &Value, status: &str) -> Vec<String> {
    checks
        .as_object()
        .unwrap()
        .iter()
        .filter(|(_, check)| check["status"] == status)
        .map(|(id, _)| id.clone())
        .collect()
}

/// Waits for one check to have `status` and to say `cause`, and returns it.
#[track_caller]
pub fn sees(cluster: &Cluster, id: &str, status: &str, cause: &str) -> Value {
    eventually(&format!("{id} is {status}"), || checks(cluster, "")[id]["status"] == status);
    let check = checks(cluster, "")[id].take();
    assert!(check["message"].as_str().unwrap().contains(cause), "{check}");
    check
}

/// Sees a check go wrong, runs the fix that it prints, and sees it clear.
#[track_caller]
pub fn cures(cluster: &Cluster, id: &str, status: &str, cause: &str) {
    let check = sees(cluster, id, status, cause);
    let others: Vec<_> = with_status(&checks(cluster, ""), "fault")
        .into_iter()
        .filter(|other| other != id)
        .collect();
    assert_eq!(others, [""; 0]);
    cluster.aim(shell(check["fix"].as_str().unwrap())).ok();
    sees(cluster, id, "ok", "");
}

#[test]
fn the_resource_and_the_workloads_accounts() {
    let cluster = Cluster::bare();
    cluster.kubectl("apply -f deploy/rbac.yaml").ok();
    sees(&cluster, "singleton", "unknown", "CRD not installed");
    cures(&cluster, "crd", "fault", "is not installed");
    sees(&cluster, "enforcement", "warning", "Kubewarden is not installed");
    sees(&cluster, "daemon-pods", "warning", "is not deployed");
    cli_on(&cluster, "doctor").ok();

    for id in ["controller-access", "daemon-access"] {
        cluster
            .kubectl("patch clusterrolebinding bootc-config-workloads --type json -p")
            .arg(r#"[{"op": "remove", "path": "/subjects/0"}]"#)
            .ok();
        cures(&cluster, id, "fault", "may not list");
    }
    assert_eq!(
        with_status(&checks(&cluster, "--daemon-account other"), "fault"),
        ["daemon-access"]
    );

    cluster.create("a", json!({}));
    cluster.create("b", json!({}));
    cluster.patch("b", json!({"metadata": {"finalizers": ["example.com/hold"]}}));
    cures(&cluster, "singleton", "fault", "has 2: a, b");
    assert_eq!(cluster.configs()[0]["metadata"]["name"], "a");

    cluster.patch("a", json!({"spec": {"daemon": {"statusPollPeriodSeconds": 1000000000.5}}}));
    cures(&cluster, "values", "fault", "spec.daemon.statusPollPeriodSeconds");

    cluster
        .kubectl("patch crd bootcoperatorconfigs.node.bootc.dev --type json -p")
        .arg(r#"[{"op": "replace", "path": "/spec/versions/0/served", "value": false}]"#)
        .ok();
    sees(&cluster, "crd", "fault", "does not serve v1alpha1");
}

#[test]
fn the_policy_its_accounts_and_its_probe() {
    let cluster = Arc::new(Cluster::with(Crd::Ours));
    cluster.add_kubewarden_crd();
    sees(&cluster, "policy", "fault", "no ClusterAdmissionPolicy");
    cluster.deploy_policy();
    sees(&cluster, "enforcement", "fault", "not in force");
    let patch = |spec: Value| {
        cluster
            .kubectl("patch clusteradmissionpolicy bootc-config --type merge -p")
            .arg(json!({"spec": spec}).to_string())
            .ok()
    };

    std::thread::scope(|scope| {
        let _policy = embedded_webhook(scope, &cluster, json!({}));
        sees(&cluster, "enforcement", "ok", "code probe");
        let stored = cluster.create("any-name", json!({}));
        sees(&cluster, "enforcement", "ok", "code probe");
        assert_eq!(cluster.configs(), [stored]);

        let verbs = |verbs: Value| {
            let patch = json!([{"op": "replace", "path": "/rules/0/verbs", "value": verbs}]);
            cluster
                .kubectl("patch clusterrole bootc-config-policy-server --type json -p")
                .arg(patch.to_string())
                .ok();
        };
        verbs(json!(["get"]));
        sees(&cluster, "enforcement", "fault", "[lookup-failed]");
        verbs(json!(["get", "list"]));
        sees(&cluster, "enforcement", "ok", "");
        cures(&cluster, "policy-server-access", "fault", "may not watch");
        cluster.kubectl("delete clusterrolebinding bootc-config-audit-scanner").ok();
        cures(&cluster, "audit-scanner-access", "fault", "may not list");

        patch(json!({"mode": "monitor"}));
        cures(&cluster, "policy", "fault", "monitor mode");
        patch(json!({"contextAwareResources": null}));
        cures(&cluster, "policy", "fault", "context grant");
        patch(json!({"failurePolicy": "Ignore"}));
        cures(&cluster, "policy", "warning", "admits everything");
        patch(json!({"settings": {"requiredNmae": "a"}}));
        sees(&cluster, "policy", "fault", "write requiredName");
        patch(json!({"settings": null}));
    });
    sees(&cluster, "enforcement", "fault", "failed calling webhook");

    // The probe cannot pass these, with a configuration stored or without.
    std::thread::scope(|scope| {
        let _policy = embedded_webhook(
            scope,
            &cluster,
            json!({"requiredName": "main", "statusPollPeriodSeconds": {"max": 5}}),
        );
        sees(&cluster, "enforcement", "ok", "denied the probe");
        cluster.clear();
        sees(&cluster, "enforcement", "ok", "denied the probe");
    });
}

#[test]
fn a_read_only_user_gets_unknown_and_never_ok() {
    let cluster = Cluster::with(Crd::Ours);
    cluster.deploy_policy();
    let as_nobody = format!("--kubeconfig {}", cluster.kubeconfig("nobody").display());
    assert_eq!(with_status(&checks(&cluster, &as_nobody), "unknown").len(), 13);

    cluster.kubectl("create clusterrole reader --verb get,list,watch --resource *.*").ok();
    cluster.kubectl("create clusterrolebinding reader --clusterrole reader --user nobody").ok();
    let unknown = [
        "audit-scanner-access",
        "controller-access",
        "daemon-access",
        "enforcement",
        "policy-server-access",
    ];
    eventually("only what needs a write is unknown", || {
        with_status(&checks(&cluster, &as_nobody), "unknown") == unknown
    });
    cli_on(&cluster, &format!("doctor {as_nobody}")).run().exits(2).says("unknown  enforcement");
}

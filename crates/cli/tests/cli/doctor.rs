use bootc_config_testkit::{Cluster, Crd, Run, eventually, poll, shell};
use rstest::rstest;
use serde_json::{Value, json};

use crate::cli_on;

/// Each check by its id.
pub fn checks(cluster: &Cluster, args: &str) -> Value {
    let output = cli_on(cluster, &format!("doctor -o json {args}")).run();
    let checks = output.json()["checks"].as_array().unwrap().clone();
    assert_eq!(output.code == 1, checks.iter().any(|check| check["status"] == "fault"));
    checks.into_iter().map(|check| (check["id"].as_str().unwrap().to_owned(), check)).collect()
}

pub fn with_status(checks: &Value, status: &str) -> Vec<String> {
    checks
        .as_object()
        .unwrap()
        .iter()
        .filter(|(_, check)| check["status"] == status)
        .map(|(id, _)| id.clone())
        .collect()
}

/// Waits for one check to have `status` and to say `cause`, as the API server's caches catch up.
/// From then on each run must agree, so a verdict that flaps fails.
#[track_caller]
pub fn sees(cluster: &Cluster, id: &str, status: &str, cause: &str) -> Value {
    let agrees = |check: &Value| {
        check["status"] == status && check["message"].as_str().unwrap().contains(cause)
    };
    let mut check = Value::Null;
    eventually(&format!("{id} is {status}, and says {cause:?}"), || {
        let now = checks(cluster, "")[id].take();
        if std::mem::replace(&mut check, now) != check {
            println!("{check}");
        }
        agrees(&check)
    });
    for _ in 0..2 {
        let again = checks(cluster, "")[id].take();
        assert!(agrees(&again), "{check}, and then {again}");
    }
    check
}

/// Sees a check go wrong, runs the fix that it prints, and sees it clear.
#[track_caller]
pub fn fixes(cluster: &Cluster, id: &str, status: &str, cause: &str) {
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
fn a_missing_crd_and_one_that_is_not_served() {
    let cluster = Cluster::bare();
    cluster.kubectl("apply -f deploy/rbac.yaml").ok();
    sees(&cluster, "singleton", "unknown", "CRD not installed");
    fixes(&cluster, "crd", "fault", "is not installed");
    cluster
        .kubectl(
            "annotate crd bootcoperatorconfigs.node.bootc.dev argocd.argoproj.io/tracking-id=a",
        )
        .ok();
    fixes(&cluster, "crd", "warning", "Argo CD may prune");
    let unserve = r#"[{"op": "replace", "path": "/spec/versions/0/served", "value": false}]"#;
    cluster
        .kubectl("patch crd bootcoperatorconfigs.node.bootc.dev --type json -p")
        .arg(unserve)
        .ok();
    sees(&cluster, "crd", "fault", "does not serve v1alpha1");
}

#[test]
fn what_is_absent_is_a_warning_which_can_be_denied_or_skipped() {
    let cluster = Cluster::shared(Crd::Ours);
    sees(&cluster, "enforcement", "warning", "Kubewarden is not installed");
    sees(&cluster, "daemon-pods", "warning", "is not deployed in any namespace");
    cli_on(&cluster, "doctor").ok();
    cli_on(&cluster, "doctor --deny-warnings").run().exits(1);
    let warnings = with_status(&checks(&cluster, ""), "warning").join(",");
    cli_on(&cluster, &format!("doctor --deny-warnings --skip {warnings}"))
        .ok()
        .says("skipped  audit-scanner-access");
    cli_on(&cluster, "doctor --skip nothing").run().exits(2);
}

#[rstest]
fn an_account_that_may_not_list(#[values("controller", "daemon")] component: &str) {
    let cluster = Cluster::shared(Crd::Ours);
    cluster.kubectl("apply -k tests/operator").ok();
    let id = format!("{component}-access");
    assert_eq!(
        with_status(&checks(&cluster, &format!("--{component}-account other")), "fault"),
        [&*id]
    );
    let kind = if component == "daemon" { "daemonset" } else { "deployment" };
    cluster.kubectl(&format!("-n bootc-operator set serviceaccount {kind} --all another")).ok();
    fixes(&cluster, &id, "fault", "bootc-operator:another may not list");
}

#[test]
fn two_configurations() {
    let cluster = Cluster::shared(Crd::Ours);
    cluster.create("a", json!({}));
    cluster.create("b", json!({}));
    cluster.patch("b", json!({"metadata": {"finalizers": ["example.com/hold"]}}));
    fixes(&cluster, "singleton", "fault", "has 2: a, b");
    assert_eq!(cluster.configs()[0]["metadata"]["name"], "a");
}

#[test]
fn a_stored_bad_value() {
    let cluster = Cluster::shared(Crd::Ours);
    cluster.create("a", poll(1000000000.5));
    fixes(&cluster, "values", "fault", "spec.daemon.statusPollPeriodSeconds");
}

#[rstest]
#[case::within("statusPollPeriodSeconds: {min: 45}", 0)]
#[case::beyond("settings: {statusPollPeriodSeconds: {min: 46}}", 1)]
#[case::unreadable("requiredNmae: a", 2)]
fn new_limits_can_be_tried(#[case] settings: &str, #[case] exit: i32) {
    let cluster = Cluster::shared(Crd::Ours);
    cluster.create("a", poll(45));
    cli_on(&cluster, "doctor --settings -").feed(settings).exits(exit).says("settings");
}

#[test]
fn a_user_with_no_rights_gets_unknown_and_never_ok() {
    let cluster = Cluster::shared(Crd::Ours);
    cluster.deploy_policy();
    let as_nobody = format!("--kubeconfig {}", cluster.kubeconfig("nobody").display());
    let all = checks(&cluster, &as_nobody);
    assert_eq!((with_status(&all, "unknown").len(), all.as_object().unwrap().len()), (16, 16));
    assert!(
        all["workloads"]["message"].as_str().unwrap().contains(
            "assumed that the daemon is daemonset/bootc-operator-daemon in bootc-operator"
        )
    );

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

#[test]
fn a_rollout_job_that_failed() {
    let cluster = Cluster::shared(Crd::Ours);
    cluster.kubectl("apply -k tests/operator").ok();
    for name in ["bootc-config-rollout-1", "someone-elses"] {
        cluster.kubectl("-n bootc-operator create job --image a").arg(name).ok();
    }
    sees(&cluster, "rollout-job", "ok", "job/bootc-config-rollout-1 in bootc-operator is running");
    let failed = ["FailureTarget", "Failed"]
        .map(|type_| json!({"type": type_, "status": "True", "reason": "DeadlineExceeded"}));
    let status =
        json!({"status": {"startTime": bootc_config_testkit::ago(1), "conditions": failed}});
    cluster.send(
        "PATCH",
        "/apis/batch/v1/namespaces/bootc-operator/jobs/bootc-config-rollout-1/status",
        &status,
    );
    sees(&cluster, "rollout-job", "warning", "failed: DeadlineExceeded");
}

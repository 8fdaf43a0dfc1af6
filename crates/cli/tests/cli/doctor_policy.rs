//! `doctor` and the two engines.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use bootc_config_testkit::{
    Cluster, Crd, Run, Shared, embedded_webhook, eventually, poll, scripted_webhook,
};
use rstest::rstest;
use serde_json::{Value, json};

use crate::cli_on;
use crate::doctor::{checks, fixes, sees, with_status};

const KUBEWARDEN: &str = "/apis/policies.kubewarden.io/v1";

fn with_policy(crd: Crd) -> Shared {
    let cluster = Cluster::shared(crd);
    cluster.deploy_policy();
    cluster
}

fn patch_policy(cluster: &Cluster, patch: &Value) {
    cluster.send("PATCH", &format!("{KUBEWARDEN}/clusteradmissionpolicies/bootc-config"), patch);
}

fn while_enforced(cluster: &Shared, settings: Value, test: impl FnOnce()) {
    std::thread::scope(|scope| {
        let _policy = embedded_webhook(scope, cluster, settings);
        test();
    });
}

#[test]
fn the_probe_shows_whether_the_policy_is_in_force_and_stores_nothing() {
    let cluster = with_policy(Crd::Ours);
    sees(&cluster, "enforcement", "fault", "not in force");
    while_enforced(&cluster, json!({}), || {
        sees(&cluster, "enforcement", "ok", "code probe");
        let stored = cluster.create("any-name", json!({}));
        sees(&cluster, "enforcement", "ok", "code probe");
        assert_eq!(cluster.configs(), [stored]);
    });
    sees(&cluster, "enforcement", "fault", "failed calling webhook");
}

#[test]
fn a_policy_that_hangs_is_a_fault_and_no_timeout() {
    let (cluster, hangs) = (with_policy(Crd::Ours), AtomicBool::new(false));
    std::thread::scope(|scope| {
        let answer = || {
            eventually("the test is over", || !hangs.load(SeqCst));
            String::new()
        };
        let _policy = scripted_webhook(scope, &cluster, answer);
        hangs.store(true, SeqCst);
        let output = cli_on(&cluster, "doctor --timeout 5s").run();
        hangs.store(false, SeqCst);
        output.exits(1).says("no configuration can be written");
    });
}

#[rstest]
#[case::monitor_mode(json!({"mode": "monitor"}), "fault", "monitor mode")]
#[case::no_grant(json!({"contextAwareResources": null}), "fault", "context grant")]
#[case::failing_open(json!({"failurePolicy": "Ignore"}), "warning", "admits everything")]
#[case::by_label(json!({"objectSelector": {"matchLabels": {"a": "b"}}}), "fault", "objectSelector")]
#[case::no_update(json!({"rules": [{"apiGroups": ["*"], "apiVersions": ["*"], "resources": ["bootcoperatorconfigs"], "operations": ["CREATE"]}]}), "fault", "no rule for UPDATE")]
fn a_weakened_policy_is_mended(#[case] spec: Value, #[case] status: &str, #[case] cause: &str) {
    let cluster = with_policy(Crd::Ours);
    patch_policy(&cluster, &json!({"spec": spec}));
    while_enforced(&cluster, json!({}), || fixes(&cluster, "policy", status, cause));
}

fn inactive(status: &str) -> Value {
    json!({"status": {"policyStatus": status, "conditions": [{"type": "PolicyActive", "status": "False", "message": "not created"}]}})
}

#[rstest]
#[case::an_old_pod_answers(inactive("active"), "policy", "fault", "PolicyActive false")]
#[case::no_policy_server(json!({"spec": {"policyServer": "gone"}, "status": {"policyStatus": "scheduled"}}), "policy", "fault", "PolicyServer gone, which does not exist")]
#[case::a_value_beyond_the_limits(json!({"spec": {"settings": {"statusPollPeriodSeconds": {"min": 60}}}}), "settings", "fault", "45 is below")]
fn the_state_of_the_policy_is_named(
    #[case] patch: Value,
    #[case] id: &str,
    #[case] status: &str,
    #[case] cause: &str,
) {
    let cluster = with_policy(Crd::Newer);
    cluster.create("a", poll(45));
    cluster.patch("a", json!({"spec": {"controller": {"pullSecretNamespaces": ["a"]}}}));
    patch_policy(&cluster, &patch);
    sees(&cluster, id, status, cause);
}

#[test]
fn someone_elses_policy_for_our_resource_is_left_alone() {
    let cluster = Cluster::shared(Crd::Ours);
    cluster.add_kubewarden_crd();
    let spec = json!({"module": "example.com/labels:v1", "mutating": false, "mode": "monitor", "rules": [{"resources": ["bootcoperatorconfigs"]}]});
    let theirs = json!({"apiVersion": "policies.kubewarden.io/v1", "kind": "ClusterAdmissionPolicy", "metadata": {"name": "theirs"}, "spec": spec});
    cluster.send("POST", &format!("{KUBEWARDEN}/clusteradmissionpolicies"), &theirs);
    assert!(
        sees(&cluster, "policy", "fault", "no ClusterAdmissionPolicy of ours")["fix"].is_null()
    );
    cli_on(&cluster, "doctor --policy theirs").run().says("theirs is in monitor mode");
}

#[rstest]
#[case::no_watch(
    "patch clusterrole bootc-config-policy-server --type json -p [{\"op\":\"remove\",\"path\":\"/rules/0/verbs/2\"}]",
    "policy-server-access",
    "may not watch"
)]
#[case::no_audit(
    "delete clusterrolebinding bootc-config-audit-scanner",
    "audit-scanner-access",
    "may not list"
)]
#[case::no_account(
    "patch policyserver default --type merge -p {\"spec\":null}",
    "policy-server-access",
    "kubewarden:default may not"
)]
fn an_account_of_kubewarden_that_lacks_a_right(
    #[case] change: &str,
    #[case] id: &str,
    #[case] cause: &str,
) {
    let cluster = with_policy(Crd::Ours);
    cluster.kubectl(change).ok();
    while_enforced(&cluster, json!({}), || fixes(&cluster, id, "fault", cause));
}

#[test]
fn kubewardens_namespace_is_found() {
    let cluster = with_policy(Crd::Ours);
    cluster.kubectl("-n kube-public create deployment policy-server-default --image a").ok();
    sees(&cluster, "policy-server-access", "fault", "kube-public:policy-server may not");
    sees(&cluster, "audit-scanner-access", "fault", "kube-public:audit-scanner may not");
}

#[test]
fn the_admission_policy_alone_is_enough_with_a_required_name() {
    let cluster = Cluster::shared(Crd::Ours);
    cluster.deploy_admission_policy(&json!({}));
    sees(&cluster, "policy", "warning", "without requiredName nothing stops");
    cluster.deploy_admission_policy(
        &json!({"requiredName": "main", "statusPollPeriodSeconds": {"max": 5}}),
    );
    sees(
        &cluster,
        "enforcement",
        "ok",
        "ValidatingAdmissionPolicy denied the probe, with code probe",
    );
    cluster.create("main", poll(5));
    assert!(
        cli_on(&cluster, "doctor").ok().says("is bound to deny").stdout.contains("none is needed")
    );
    let binding =
        "/apis/admissionregistration.k8s.io/v1/validatingadmissionpolicybindings/bootc-config";
    let pods = json!({"apiGroups": [""], "apiVersions": ["v1"], "resources": ["pods"], "operations": ["*"]});
    cluster.send("PATCH", binding, &json!({"spec": {"matchResources": {"resourceRules": [pods]}}}));
    cluster.kubectl(r#"patch validatingadmissionpolicy bootc-config --type merge -p {"spec":{"failurePolicy":"Ignore"}}"#).ok();
    sees(
        &cluster,
        "policy",
        "fault",
        "leave out CREATE or UPDATE of a configuration; the ValidatingAdmissionPolicy bootc-config admits everything",
    );
    cluster.kubectl("delete validatingadmissionpolicybinding bootc-config").ok();
    sees(&cluster, "policy", "fault", "no binding that denies");
    sees(&cluster, "enforcement", "fault", "not in force");
}

#[test]
fn with_both_engines_neither_answers_for_the_other() {
    let cluster = with_policy(Crd::Ours);
    cluster.deploy_admission_policy(&json!({}));
    sees(&cluster, "enforcement", "fault", "so the policy is not in force");
    while_enforced(&cluster, json!({}), || {
        sees(
            &cluster,
            "enforcement",
            "ok",
            "ValidatingAdmissionPolicy denied the probe, with code probe; the policy denied",
        );
        assert_eq!(with_status(&checks(&cluster, ""), "fault"), [""; 0]);
    });
}

#[test]
fn our_module_is_recognised_inside_a_policy_group() {
    let cluster = with_policy(Crd::Ours);
    cluster.send(
        "DELETE",
        &format!("{KUBEWARDEN}/clusteradmissionpolicies/bootc-config"),
        &Value::Null,
    );
    let ours = json!({"module": "registry://example.com/bootc-config:v1", "settings": {"insecureRegistry": "deny"}});
    let rules = json!([{"apiGroups": ["*"], "apiVersions": ["*"], "resources": ["*"], "operations": ["*"]}]);
    let spec =
        json!({"policies": {"labels": {"module": "labels:v1"}, "config": ours}, "rules": rules});
    let group = json!({"apiVersion": "policies.kubewarden.io/v1", "kind": "ClusterAdmissionPolicyGroup", "metadata": {"name": "all"}, "spec": spec});
    eventually("groups are served", || {
        cluster.kubectl("apply -f -").feed(group.to_string()).code == 0
    });
    sees(&cluster, "limits", "ok", "insecureRegistry=deny");
    while_enforced(&cluster, json!({}), || {
        fixes(&cluster, "policy", "fault", "the policy group all lacks its context grant")
    });
}

//! The policies and the CRD that a cluster or a repository holds.

use bootc_config::internal::installed::{Crd, breaches, is_our_policy, load};
use bootc_config::{Code, PolicySettings};
use bootc_config_testkit::{cases, config, poll};
use rstest::rstest;
use serde_json::{Value, json};

use crate::{check, only};

fn settings(value: Value) -> PolicySettings {
    PolicySettings::from_json(value.to_string().as_bytes()).unwrap()
}

fn policy(name: &str, spec: Value) -> Value {
    json!({"apiVersion": "policies.kubewarden.io/v1", "kind": "ClusterAdmissionPolicy", "metadata": {"name": name}, "spec": spec})
}

fn builtin(annotations: Value) -> Value {
    json!({"kind": "ValidatingAdmissionPolicy", "metadata": {"name": "bootc-config", "annotations": annotations}})
}

fn rules(resource: &str) -> Value {
    json!({"rules": [{"resources": [resource]}]})
}

#[rstest]
#[case::by_its_module(policy("a", json!({"module": "registry://example.com/bootc-config:v1"})), true)]
#[case::by_its_name(policy("bootc-config", rules("bootcoperatorconfigs")), true)]
#[case::by_its_settings(policy("a", json!({"settings": {"requiredName": "a"}})), true)]
#[case::by_its_annotation(builtin(json!({"bootc-config/settings": "{}"})), true)]
#[case::our_name_on_another_resource(policy("bootc-config", rules("pods")), false)]
#[case::another_name_on_our_resource(policy("a", rules("bootcoperatorconfigs")), false)]
#[case::other_settings(policy("a", json!({"settings": {"deniedNames": []}})), false)]
#[case::no_settings(policy("a", json!({"settings": {}})), false)]
#[case::no_annotation(builtin(json!({})), false)]
fn our_policy_is_told_from_others(#[case] object: Value, #[case] is_ours: bool) {
    assert_eq!(is_our_policy(&object), is_ours);
}

#[test]
fn settings_that_are_given_twice_are_refused() {
    let text = policy("bootc-config", json!({"settings": {}})).to_string();
    let text = text.replace(r#""settings":{}"#, r#""settings":{"requiredName":"a"},"settings":{}"#);
    let fault = only(check(text));
    assert_eq!((fault.code, &*fault.path), (Code::DuplicateKey, "spec.settings"));
}

#[rstest]
#[case::a_limit(poll(9), &["spec.daemon.statusPollPeriodSeconds"])]
#[case::what_stops_the_loader_too(poll(0), &[])]
#[case::a_warning(json!({"controller": {"allowInsecureRegistry": true}}), &[])]
#[case::a_limit_beside_a_bad_value(
    json!({"controller": {"tagResolutionPeriodSeconds": 0}, "daemon": {"statusPollPeriodSeconds": 9}}),
    &["spec.daemon.statusPollPeriodSeconds"]
)]
fn a_breach_is_what_only_the_policy_refuses(#[case] spec: Value, #[case] paths: &[&str]) {
    let limits = settings(json!({"statusPollPeriodSeconds": {"min": 10}}));
    let found = breaches(&config("a", spec), &limits);
    assert_eq!(found.iter().map(|it| &it.path).collect::<Vec<_>>(), paths);
}

#[rstest]
#[case::at_the_minimum(json!({"min": 300}), json!({}))]
#[case::at_the_maximum(json!({"max": 300}), json!({}))]
#[case::below(json!({"min": 301}), poll(301))]
#[case::above(json!({"min": 5, "max": 299}), poll(5))]
fn a_conforming_spec_states_only_what_the_default_would_break(
    #[case] bounds: Value,
    #[case] spec: Value,
) {
    assert_eq!(settings(json!({"statusPollPeriodSeconds": bounds})).conforming_spec(), spec);
}

fn crd_with(schema: Value) -> Crd {
    Crd::new(&cases::crd_with_fields([("it".into(), schema)])).unwrap()
}

#[test]
fn a_crd_with_another_field_is_another_design() {
    let upstream = Crd::new(&cases::crd_with_fields([])).unwrap();
    assert!(upstream.is_implemented() && upstream == upstream.clone());
    let newer = crd_with(json!({"type": "string"}));
    assert!(!newer.is_implemented() && newer != upstream);
}

#[rstest]
#[case::preserved(json!({"x-kubernetes-preserve-unknown-fields": true}), 0)]
#[case::open(json!({"additionalProperties": true}), 0)]
#[case::closed(json!({}), 1)]
fn a_stored_field_gets_a_warning_unless_the_crd_keeps_it(
    #[case] keywords: Value,
    #[case] count: usize,
) {
    let mut crd = cases::crd_with_fields([]);
    let daemon = crd.pointer_mut(cases::DAEMON_SCHEMA).unwrap().as_object_mut().unwrap();
    daemon.extend(keywords.as_object().unwrap().clone());
    let loaded = load(&config("a", json!({"daemon": {"it": 1}})), Some(&Crd::new(&crd).unwrap()));
    assert_eq!(loaded.unwrap().warnings.len(), count);
}

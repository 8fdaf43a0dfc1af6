use crate::*;

fn validate_settings(settings: &str) -> Value {
    serde_json::from_slice(
        &POLICY.call("validate_settings", settings.as_bytes(), no_host_call()).unwrap(),
    )
    .unwrap()
}

#[test]
fn empty_and_null_settings_are_valid() {
    for settings in ["", "null", "{}", r#"{"requiredName": null, "statusPollPeriodSeconds": {}}"#] {
        assert_eq!(validate_settings(settings)["valid"], true, "{settings}");
    }
}

#[test]
fn bad_settings_are_refused_by_name_and_deny_requests() {
    for (settings, cause) in [
        (
            json!({"requiredNmae": "cluster"}),
            "settings.requiredNmae: unknown field (write requiredName)",
        ),
        (
            json!({"requiredName": "Cluster"}),
            "settings.requiredName: \"Cluster\" is not a valid name",
        ),
        (json!({"clusterLookup": "false"}), "settings.clusterLookup: expected true or false"),
        (json!({"unknownFields": "allow"}), "write one of deny, warn"),
        (
            json!({"statusPollPeriodSeconds": {"min": 9, "max": 8}}),
            "settings.statusPollPeriodSeconds: min 9 is above max 8",
        ),
        (
            json!({"statusPollPeriodSeconds": {"mni": 9}}),
            "settings.statusPollPeriodSeconds.mni: unknown field (write min)",
        ),
        (json!({"statusPollPeriodSeconds": 60}), "write an object with any of min, max"),
        (json!([]), "settings: expected an object"),
    ] {
        let answer = validate_settings(&settings.to_string());
        assert!(
            answer["valid"] == false && answer["message"].as_str().unwrap().contains(cause),
            "{answer}"
        );
        denied(judge(&create("a", json!({})), settings, no_host_call()), &[cause]);
    }
    assert_eq!(validate_settings("{")["valid"], false);
}

#[test]
fn required_name_holds_with_no_lookup() {
    let settings = json!({"requiredName": "main", "clusterLookup": false});
    assert_eq!(
        warnings(judge(&create("main", json!({})), settings.clone(), no_host_call())),
        [""; 0]
    );
    denied(
        judge(&create("other", json!({})), settings.clone(), no_host_call()),
        &["[required-name] metadata.name", "name it main"],
    );
    denied(judge(&create("", json!({})), settings, no_host_call()), &["a generated name"]);
    denied(
        judge(&create("main", json!({})), json!({"requiredName": "main"}), cluster_with(&["old"])),
        &["\"old\""],
    );
}

#[test]
fn no_lookup_and_no_required_name_warns() {
    assert!(
        warnings(judge(&create("a", json!({})), json!({"clusterLookup": false}), no_host_call()))
            [0]
        .starts_with("[singleton-unchecked]")
    );
}

#[test]
fn a_newer_field_follows_unknown_fields() {
    let request = create("a", json!({"controller": {"pullSecretNamespaces": ["a"]}}));
    denied(
        judge(&request, json!({}), empty_cluster()),
        &["[unknown-field] spec.controller.pullSecretNamespaces", "unknownFields to warn"],
    );
    assert!(
        warnings(judge(&request, json!({"unknownFields": "warn"}), empty_cluster()))[0]
            .contains("pullSecretNamespaces")
    );
}

#[test]
fn insecure_registries_are_allowed_warned_of_or_denied() {
    let request = create("a", json!({"controller": {"allowInsecureRegistry": true}}));
    let under = |choice| judge(&request, json!({"insecureRegistry": choice}), empty_cluster());
    assert!(!warnings(under("allow")).concat().contains("[insecure-registry]"));
    assert!(warnings(under("warn")).concat().contains("[insecure-registry]"));
    denied(under("deny"), &["[insecure-registry] spec.controller.allowInsecureRegistry"]);
}

#[test]
fn bounds_apply_after_defaults_and_only_to_what_changes() {
    let under = |request| {
        judge(&request, json!({"statusPollPeriodSeconds": {"min": 10, "max": 60}}), empty_cluster())
    };
    denied(under(create("a", json!({}))), &["the default 300 is above the policy's maximum of 60"]);
    denied(under(create("a", poll(9))), &["write at least 10"]);
    denied(under(update(poll(60), json!({}))), &["write at most 60"]);
    for allowed in [
        create("a", poll(10)),
        create("a", poll(60)),
        update(poll(5), poll(5)),
        update(json!({}), poll(300)),
    ] {
        warnings(under(allowed));
    }
}

use std::sync::Mutex;

use bootc_config_host::not_found;

use crate::*;

/// Creates `new` where the cached list holds `listed`, and returns the verdict and the gets.
fn create_beside(
    listed: &[&str],
    get: fn(&Value) -> Result<Vec<u8>, String>,
) -> (Response, Vec<Value>) {
    let (cache, gets) = (cluster_with(listed), Arc::new(Mutex::new(Vec::new())));
    let seen = gets.clone();
    let host: Capabilities = Arc::new(move |operation, request| match operation {
        "get_resource" => {
            seen.lock().unwrap().push(request.clone());
            get(request)
        }
        _ => cache(operation, request),
    });
    let response = judge(&create("new", json!({})), json!({}), host);
    (response, gets.lock().unwrap().clone())
}

#[test]
fn a_rival_is_confirmed_without_the_cache_and_named_with_the_way_out() {
    let (response, gets) = create_beside(&["old"], |_| {
        Ok(br#"{"metadata": {"deletionTimestamp": "2026-01-01T00:00:00Z"}}"#.into())
    });
    denied(
        response,
        &[
            "[multiple-configs]",
            "edit \"old\"",
            "delete it first: kubectl delete bootcoperatorconfigs old",
        ],
    );
    let get = json!({"api_version": "node.bootc.dev/v1alpha1", "kind": "BootcOperatorConfig", "name": "old", "disable_cache": true});
    assert_eq!(gets, [get]);
}

#[test]
fn an_object_is_not_its_own_rival() {
    let (response, gets) = create_beside(&["new"], |_| unreachable!());
    assert_eq!((response.accepted, gets.len()), (true, 0));
}

#[test]
fn only_not_found_for_that_very_name_clears_a_rival() {
    warnings(create_beside(&["old"], |request| Err(not_found(request))).0);
    let failures: [fn(&Value) -> _; 3] = [
        |_| Err("connection refused".into()),
        |_| Err("Cannot find resource node.bootc.dev/v1alpha1/BootcOperatorConfig".into()),
        |request| Err(not_found(request).replace("'old'", "'older'")),
    ];
    for get in failures {
        denied(create_beside(&["old"], get).0, &["[lookup-failed]", "\"old\""]);
    }
}

#[test]
fn ten_gets_are_the_most_and_a_rival_left_unchecked_denies() {
    let names = ["a", "b", "c", "d", "e", "f", "g", "h", "i", "j", "k"];
    warnings(create_beside(&names[..10], |request| Err(not_found(request))).0);
    let (response, gets) = create_beside(&names, |request| Err(not_found(request)));
    denied(response, &["[multiple-configs]", "\"k\""]);
    assert_eq!(gets.len(), 10);
}

#[test]
fn a_missing_grant_denies_and_says_what_to_set() {
    let host: Capabilities =
        Arc::new(|_, _| Err("Policy has not been granted access to Kubernetes resources".into()));
    let parts = [
        "[lookup-failed]",
        "not been granted",
        "contextAwareResources",
        "--allow-context-aware",
        "clusterLookup",
    ];
    denied(judge(&create("a", json!({})), json!({}), host), &parts);
}

#[test]
fn a_broken_list_is_never_zero_configurations() {
    let replies = [
        "",
        "<html>",
        "null",
        "[]",
        "{}",
        r#"{"items": null}"#,
        r#"{"items": {}}"#,
        r#"{"items": [{}]}"#,
        r#"{"items": [], "metadata": {"continue": "x"}}"#,
    ];
    let large =
        [format!(r#"{{"items": [], "a": "{}"}}"#, "x".repeat(16 << 20)), "[".repeat(100_000)];
    for reply in replies.map(String::from).into_iter().chain(large) {
        let host: Capabilities = Arc::new(move |_, _| Ok(reply.clone().into()));
        denied(
            judge(&create("a", json!({})), json!({}), host),
            &["[lookup-failed] could not read the list"],
        );
    }
}

#[test]
fn a_bad_value_and_a_rival_are_reported_together() {
    denied(
        judge(&create("new", poll(0)), json!({}), cluster_with(&["old"])),
        &["[out-of-range]", "[multiple-configs]"],
    );
}

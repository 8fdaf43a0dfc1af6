use bootc_config_testkit::{cases, config};

use crate::*;

#[test]
fn every_spec_row_gets_its_verdict_and_paths() {
    for case in cases::about_spec() {
        // As text, so that the module sees each number as it is spelt.
        let request = request("CREATE", json!("OBJECT"), Value::Null)
            .to_string()
            .replace("\"OBJECT\"", case.text.as_ref().unwrap());
        let response = POLICY.validate(request.as_bytes(), b"{}", empty_cluster()).unwrap();
        assert_eq!(response.accepted, case.expect == "accept", "{}: {response:?}", case.name);
        for path in &case.fields {
            assert!(
                response.message.as_ref().unwrap().contains(&format!("] {path}: ")),
                "{}: {response:?}",
                case.name
            );
        }
    }
}

#[test]
fn every_recorded_review_gets_its_verdict() {
    let files: Vec<_> = root()
        .join("tests/cases/reviews")
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap())
        .collect();
    assert_eq!(files.len(), 13);
    for file in files {
        let review: Value = serde_json::from_str(&cases::file(&format!("reviews/{file}"))).unwrap();
        let host = match &*file {
            "create-name-exists.json" => cluster_with(&["cluster"]),
            _ if review["request"]["operation"] == "CREATE" => empty_cluster(),
            _ => no_host_call(),
        };
        let response = judge(&review["request"], json!({}), host);
        match &*file {
            "create-period-2147483648.json" => drop(denied(
                response,
                &["[out-of-range] spec.daemon.statusPollPeriodSeconds: 2147483648"],
            )),
            "create-period-1000000000.5.json" => drop(denied(
                response,
                &["[wrong-type] spec.daemon.statusPollPeriodSeconds", "1000000000.5"],
            )),
            "update.json" | "ssa-create.json" | "ssa-update.json" => {
                assert_eq!(warnings(response).len(), 1, "{file}")
            }
            _ => assert_eq!(warnings(response), [""; 0], "{file}"),
        }
    }
}

#[test]
fn top_level_keys_are_judged_but_metadata_and_status_are_not() {
    let mut request = create("Not_Ours_To_Judge", json!({}));
    request["object"]["status"] = json!({"any": 1});
    request["object"]["metadata"]["labels"] = json!(7);
    warnings(judge(&request, json!({}), empty_cluster()));
    request["object"]["daemon"] = json!({});
    denied(
        judge(&request, json!({}), empty_cluster()),
        &["[unknown-field] daemon: ", "move it to spec.daemon"],
    );
}

#[test]
fn an_update_is_judged_only_where_it_differs() {
    let bad = json!({"daemon": {"statusPollPeriodSeconds": 2147483648_u32}, "controller": {"tagResolutionPeriodSeconds": 1.5, "new": {"a": [1]}}});
    let changed = |pointer: &str, value: Value| {
        let mut spec = bad.clone();
        *spec.pointer_mut(pointer).unwrap() = value;
        judge(&update(bad.clone(), spec), json!({}), no_host_call())
    };
    assert_eq!(warnings(changed("/daemon/statusPollPeriodSeconds", json!(2147483648.0))), [""; 0]);
    assert!(warnings(changed("/daemon", json!({})))[0].contains("restart the daemon"));
    assert!(
        !denied(
            changed("/daemon/statusPollPeriodSeconds", json!(0)),
            &["[out-of-range] spec.daemon."]
        )
        .contains("controller")
    );
    denied(changed("/controller/new/a/0", json!(2)), &["[unknown-field] spec.controller.new: "]);
    denied(changed("", Value::Null), &["[required] spec: "]);
    for stored in [Value::Null, json!("text"), json!({"daemon": []})] {
        warnings(judge(&update(stored.clone(), stored), json!({}), no_host_call()));
    }
}

#[test]
fn a_terminating_object_with_a_bad_period_can_drop_its_finalizer() {
    let mut request = update(poll(2147483648_u32), poll(2147483648_u32));
    request["oldObject"]["metadata"]["finalizers"] = json!(["example.com/hold"]);
    let strict = json!({"requiredName": "other", "tagResolutionPeriodSeconds": {"min": 600}});
    assert_eq!(warnings(judge(&request, strict, no_host_call())), [""; 0]);
}

#[test]
fn an_update_with_no_old_object_is_judged_whole() {
    denied(
        judge(&request("UPDATE", config("a", poll(0)), Value::Null), json!({}), no_host_call()),
        &["[out-of-range]"],
    );
}

#[test]
fn a_warning_names_only_the_workload_whose_value_changed() {
    let said = |old, new| warnings(judge(&update(old, new), json!({}), no_host_call()));
    assert_eq!(said(json!({}), poll(300.0)), [""; 0]);
    let restart = "[restart-required] restart the daemon to apply statusPollPeriodSeconds \
                   (kubectl -n bootc-operator rollout restart daemonset -l app.kubernetes.io/name=bootc-operator)";
    assert_eq!(said(poll(60), json!({})), [restart]);
    let insecure = json!({"controller": {"allowInsecureRegistry": true}});
    let turned_on = said(json!({}), insecure.clone());
    assert!(
        turned_on.len() == 2
            && turned_on[1].starts_with("[insecure-registry]")
            && turned_on[0].contains("restart deployment")
    );
    assert_eq!(said(insecure.clone(), insecure), [""; 0]);
}

#[test]
fn the_kind_is_told_by_request_kind() {
    let mut request = create("a", poll(0));
    request["resource"] = json!({"resource": "BootcOperatorConfig"});
    denied(judge(&request, json!({}), empty_cluster()), &["[out-of-range]"]);
    request["resource"] = json!({"group": "node.bootc.dev", "resource": "bootcoperatorconfigs"});
    for kind in [
        json!({"group": "", "kind": "Pod"}),
        json!({"group": "example.com", "kind": "BootcOperatorConfig"}),
    ] {
        request["kind"] = kind;
        warnings(judge(&request, json!({}), no_host_call()));
    }
}

#[test]
fn only_a_valid_annotated_dry_run_create_is_a_probe() {
    let probe = |mut request: Value, dry_run: bool| {
        request["dryRun"] = json!(dry_run);
        request["object"]["metadata"]["annotations"] = json!({"bootc-config/probe": ""});
        judge(&request, json!({}), empty_cluster())
    };
    denied(probe(create("a", json!({})), true), &["[probe]"]);
    assert!(!denied(probe(create("a", poll(0)), true), &["[out-of-range]"]).contains("[probe]"));
    warnings(probe(create("a", json!({})), false));
    warnings(probe(update(json!({}), poll(1)), true));
}

//! Fields that only a newer CRD declares. The command line's tests hold the same table to a real
//! API server.

use bootc_config::{Checker, PolicySettings, Report};
use bootc_config_testkit::cases::{self, SchemaCase};
use bootc_config_testkit::{config, poll};
use rstest::rstest;
use serde_json::{Value, json};

use crate::only;

fn check_under(crd: &Value, spec: Value) -> Report {
    let mut checker = Checker::new(PolicySettings::default());
    checker.add("crd.json", crd.to_string().as_bytes());
    checker.add("a.json", config("a", spec).to_string().as_bytes());
    checker.finish()
}

#[test]
fn each_keyword_holds_at_its_edges() {
    let mut differences = Vec::new();
    for case in cases::rows::<SchemaCase>("schemas.jsonl") {
        let crd = cases::crd_with_fields([("it".into(), case.schema.clone())]);
        for (value, is_accepted) in case.values() {
            let report = check_under(&crd, json!({"daemon": {"it": value}}));
            let is_blamed =
                report.diagnostics.iter().any(|it| it.path.starts_with("spec.daemon.it"));
            if report.valid != is_accepted || is_blamed == is_accepted {
                differences
                    .push(format!("{value} under {}: {:?}", case.schema, report.diagnostics));
            }
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

/// The API server stores such a value, but a Go program with an `int32` field cannot read it.
#[rstest]
#[case(-2147483649, false)]
#[case(-2147483648, true)]
#[case(2147483647, true)]
#[case(2147483648, false)]
fn an_int32_must_fit(#[case] value: i64, #[case] is_valid: bool) {
    let crd =
        cases::crd_with_fields([("it".into(), json!({"type": "integer", "format": "int32"}))]);
    assert_eq!(check_under(&crd, json!({"daemon": {"it": value}})).valid, is_valid);
}

#[rstest]
#[case::a_back_reference(r"(a)\1")]
#[case::an_unknown_escape(r"\y")]
#[case::an_escape_beyond_ascii(r"\é")]
#[case::an_open_group("(a")]
#[case::a_look_ahead("a(?=b)")]
fn a_pattern_that_go_refuses_makes_the_crd_unusable(#[case] pattern: &str) {
    let crd =
        cases::crd_with_fields([("it".into(), json!({"type": "string", "pattern": pattern}))]);
    let fault = only(check_under(&crd, json!({})));
    assert!(fault.message.contains("Go would refuse the pattern"), "{fault:?}");
}

#[rstest]
#[case::an_unknown_key(json!({"daemon": {"other": 1}}), &["spec.daemon.other"])]
#[case::a_section_of_the_wrong_type(json!({"daemon": 1}), &["spec.daemon"])]
#[case::a_spec_of_the_wrong_type(json!(1), &["spec"])]
#[case::a_bad_period(poll(0), &["spec.daemon.statusPollPeriodSeconds"])]
#[case::a_path_as_a_key(json!({"daemon.statusPollPeriodSeconds": 1}), &["spec.daemon.statusPollPeriodSeconds"])]
#[case::two_within_a_newer_field(json!({"daemon": {"it": {"a": 1, "b": 1}}}), &["spec.daemon.it.a", "spec.daemon.it.b"])]
fn each_fault_is_reported_once(#[case] spec: Value, #[case] paths: &[&str]) {
    let report =
        check_under(&cases::crd_with_fields([("it".into(), json!({"type": "object"}))]), spec);
    assert_eq!(report.diagnostics.iter().map(|it| &it.path).collect::<Vec<_>>(), paths);
    assert!(!report.summary.skipped_cel);
}

#[test]
fn a_misspelt_newer_field_can_be_fixed() {
    let schema = json!({"type": "object", "properties": {"command": {"type": "string"}}});
    let crd = cases::crd_with_fields([("it".into(), schema)]);
    let fault = only(check_under(&crd, json!({"daemon": {"it": {"comand": "a"}}})));
    assert!(fault.location.unwrap().replacement.unwrap().contains("command"));
}

#[test]
fn a_large_object_under_a_plain_schema_is_not_too_much_work() {
    let item = json!({"type": "object", "required": ["name"], "properties": {
        "name": {"type": "string", "pattern": "^[a-z0-9-]+$"}, "policy": {"type": "string", "enum": ["a", "b"], "default": "a"},
    }});
    let schema = json!({"type": "array", "items": item, "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["name"]});
    let items: Value = (0..20_000).map(|index| json!({"name": format!("node-{index}")})).collect();
    let report = check_under(
        &cases::crd_with_fields([("it".into(), schema)]),
        json!({"daemon": {"it": items}}),
    );
    assert_eq!(report.diagnostics, []);
}

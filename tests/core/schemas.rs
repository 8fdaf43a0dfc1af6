//! Fields that only a newer CRD declares. The command line's tests hold the same table to a real
//! API server.

use bootc_config::{Checker, PolicySettings, Report};
use bootc_config_testkit::cases::{self, SchemaCase};
use bootc_config_testkit::config;
use rstest::rstest;
use serde_json::{Value, json};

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

use bootc_config_testkit::cases;
use serde_json::json;

use crate::check;

#[test]
fn every_row_gets_its_verdict_spec_paths_and_code() {
    for case in cases::all() {
        let report = check(case.bytes());
        let context = format!("{}: {:#?}", case.name, report.diagnostics);
        if case.expect != "either" {
            assert_eq!(report.valid, case.expect == "accept", "{context}");
        }
        if report.valid {
            case.assert_specs(
                &report.configs.iter().map(|config| json!(config.spec)).collect::<Vec<_>>(),
            );
        }
        for path in &case.fields {
            assert!(
                report.diagnostics.iter().any(|found| found.is_error() && found.path == *path),
                "{context}"
            );
        }
        if let Some(code) = &case.code {
            assert!(
                report.diagnostics.iter().any(|found| found.code.as_str() == code),
                "{context}"
            );
        }
        assert!(
            report.diagnostics.iter().all(|found| found.help.is_some() && found.location.is_some()),
            "{context}"
        );
    }
}

use bootc_config::{Code, PolicySettings, check};
use bootc_config_testkit::{docs, root, yaml_documents};

use crate::{HEAD, only, with_period};

fn from_file(text: &str) -> PolicySettings {
    PolicySettings::from_file("settings.yaml", text.as_bytes()).unwrap()
}

#[test]
fn a_file_holds_bare_settings_or_a_policy() {
    let shipped = std::fs::read_to_string(root().join("deploy/policy.yaml")).unwrap();
    assert_eq!(from_file(&shipped), from_file("unknownFields: warn"));
    assert_eq!(
        from_file(&std::fs::read_to_string(root().join("deploy/chart/values.yaml")).unwrap()),
        from_file(&shipped)
    );
    assert_eq!(from_file("# nothing\n"), PolicySettings::default());
    assert_eq!(from_file("requiredName: a").required_name(), Some("a"));
    assert_eq!(
        from_file(&shipped.replace("unknownFields: warn", "requiredName: a")),
        from_file(r#"{"requiredName": "a"}"#)
    );
}

#[test]
fn a_file_with_no_settings_or_with_two_is_refused() {
    for (text, code) in [
        (HEAD, Code::Required),
        ("requiredName: a\n---\nrequiredName: b", Code::InvalidValue),
        ("requiredName: a\nrequiredName: b", Code::DuplicateKey),
    ] {
        assert_eq!(PolicySettings::from_file("a", text.as_bytes()).unwrap_err()[0].code, code);
    }
}

#[test]
fn check_applies_the_settings() {
    let manifest = with_period("60");
    for (settings, code, help) in [
        ("requiredName: main", Code::RequiredName, "name it main"),
        ("statusPollPeriodSeconds: {min: 61}", Code::OutOfRange, "write at least 61"),
        ("tagResolutionPeriodSeconds: {max: 299}", Code::OutOfRange, "write at most 299"),
    ] {
        let fault = only(check(&manifest, &from_file(settings)));
        assert_eq!((fault.code, fault.help.as_deref()), (code, Some(help)));
    }
    assert_eq!(
        check(&manifest, &from_file("statusPollPeriodSeconds: {min: 60, max: 60}")).diagnostics,
        []
    );
}

#[test]
fn the_schema_of_the_clusters_file_takes_the_manuals_and_refuses_mistakes() {
    let schema = bootc_config::internal::check::clusters_schema();
    let is_valid = |text: &str| jsonschema::is_valid(&schema, &yaml_documents(text)[0]);
    assert!(is_valid(&docs::block("check.md", "Check several clusters", "yaml")));
    for cluster in [
        "",
        "a",
        "{}",
        "{path: a, setings: a}",
        "{path: a, kustomize: {helm: true}}",
        "{path: a, kustomize: {loadRestrictor: none}}",
    ] {
        assert!(!is_valid(&format!("clusters: [{cluster}]")), "{cluster}");
    }
}

//! `--crd`, beside a real API server with the same CRD.

mod generated;

use std::sync::LazyLock;

use bootc_config_testkit::cases::SchemaCase;
use bootc_config_testkit::{CONFIGS, Cluster, Crd, Run, cases, config, poll};
use rstest::rstest;
use serde_json::{Value, json};

use crate::{HEAD, cli, tree};

/// The newer CRD, with a field for each kind of rule.
static CRD: LazyLock<Value> = LazyLock::new(|| {
    let mut crd: Value = serde_json::from_str(&cases::file("newer-crd.json")).unwrap();
    crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"]["properties"]["drain"] = json!({"type": "object", "required": ["policy", "grace"], "properties": {
        "policy": {"type": "string", "enum": ["Evict", "Delete"]},
        "grace": {"type": "integer", "format": "int32", "minimum": 0, "exclusiveMinimum": true, "maximum": 60, "default": 1},
        "limit": {"x-kubernetes-int-or-string": true},
        "labels": {"type": "object", "additionalProperties": {"type": "string", "minLength": 1}},
        "extra": {"type": "object", "x-kubernetes-preserve-unknown-fields": true},
        "hooks": {"type": "array", "maxItems": 1, "items": {"type": "object", "properties": {"command": {"type": "string"}}}},
    }});
    crd
});

/// Each `spec`, and the start of its one fault.
fn rows() -> Vec<(Value, Option<&'static str>)> {
    let secrets = |value: Value| json!({"controller": {"pullSecretNamespaces": value}});
    let drain = |key: &str, value: Value| json!({"drain": {"policy": "Evict", key: value}});
    vec![
        (secrets(json!(["a", "b"])), None),
        (secrets(json!(null)), None),
        (secrets(json!("a")), Some("wrong-type spec.controller.pullSecretNamespaces write a list")),
        (
            secrets(json!(["a", "B"])),
            Some("invalid-value spec.controller.pullSecretNamespaces[1] write text that matches"),
        ),
        (
            secrets(json!(["a".repeat(64)])),
            Some("invalid-value spec.controller.pullSecretNamespaces[0] write at most 63"),
        ),
        (
            secrets(json!(["a", "b", "a"])),
            Some("invalid-value spec.controller.pullSecretNamespaces keep one"),
        ),
        (
            json!({"controller": {"pullSecretNamespace": []}}),
            Some("unknown-field spec.controller.pullSecretNamespace write pullSecretNamespaces"),
        ),
        (
            json!({"daemon": {"pullSecretNamespaces": []}}),
            Some("unknown-field spec.daemon.pullSecretNamespaces move it to spec.controller"),
        ),
        (
            json!({"daemon": {"statusPollPeriodSeconds": "5m"}}),
            Some("wrong-type spec.daemon.statusPollPeriodSeconds write 300"),
        ),
        (json!({"drain": {}}), Some("required spec.drain.policy")),
        (drain("policy", json!("evict")), Some("invalid-value spec.drain.policy write Evict")),
        (drain("grace", json!(60.0)), None),
        (drain("grace", json!(0)), Some("out-of-range spec.drain.grace write more than 0")),
        (drain("grace", json!(61)), Some("out-of-range spec.drain.grace write at most 60")),
        (drain("limit", json!("10%")), None),
        (drain("limit", json!(true)), Some("wrong-type spec.drain.limit")),
        (
            drain("labels", json!({"a/b": ""})),
            Some("invalid-value spec.drain.labels.a/b write at least 1"),
        ),
        (drain("extra", json!({"any": [1]})), None),
        (drain("hooks", json!([{}, {}])), Some("out-of-range spec.drain.hooks write at most 1")),
        (
            drain("hooks", json!([{"comand": "a"}])),
            Some("unknown-field spec.drain.hooks[0].comand write command"),
        ),
    ]
}

/// The server's verdict on a configuration with `spec`, under strict validation.
fn ask_server(cluster: &Cluster, spec: Value) -> (u16, String) {
    let path = format!("{CONFIGS}?dryRun=All&fieldValidation=Strict");
    let (status, reply) = cluster.request("admin", "POST", &path, &config("a", spec).to_string());
    assert!([201, 400, 422].contains(&status), "{status} {reply}");
    (status, reply)
}

#[test]
fn newer_fields_get_the_servers_verdict_with_our_codes_and_help() {
    let cluster = Cluster::bare();
    let crd = cluster.file("crd.json", CRD.to_string());
    cluster.kubectl("apply -f").arg(&crd).ok();
    cluster.await_crd();
    for (spec, expected) in rows() {
        let text = config("a", spec.clone()).to_string();
        let stored = ask_server(&cluster, spec);
        assert_eq!(stored.0 == 201, expected.is_none(), "{text}: {}", stored.1);
        let given = cli("check - -o json --crd").arg(&crd).feed(&text).json()["diagnostics"].take();
        assert_eq!(given, cli("check - -o json").arg(&crd).feed(&text).json()["diagnostics"]);
        let found: Vec<_> = given
            .as_array()
            .unwrap()
            .iter()
            .map(|it| ["code", "path", "help"].map(|key| it[key].as_str().unwrap()).join(" "))
            .collect();
        assert!(
            found.len() == expected.iter().count()
                && found.iter().zip(expected).all(|(found, start)| found.starts_with(start)),
            "{text}: {found:?}"
        );
    }
}

#[test]
fn the_table_of_schemas_has_the_servers_verdicts() {
    let cluster = Cluster::bare();
    let rows = cases::rows::<SchemaCase>("schemas.jsonl");
    let name = |index: usize| format!("row{index}");
    let fields = rows.iter().enumerate().map(|(index, row)| (name(index), row.schema.clone()));
    let crd = cluster.file("crd.json", cases::crd_with_fields(fields).to_string());
    cluster.kubectl("apply -f").arg(&crd).ok();
    cluster.await_crd();
    let mut differences = Vec::new();
    for (index, row) in rows.iter().enumerate() {
        for (value, is_accepted) in row.values() {
            let (status, reply) = ask_server(&cluster, json!({"daemon": {name(index): value}}));
            if is_accepted != (status == 201) {
                differences.push(format!("{value} under {}: {status} {reply}", row.schema));
            }
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

#[rstest]
#[case::from_a_server("  uid: a\nspec: {}\nstatus: {observedGeneration: 1}", None, 0)]
#[case::written_by_hand("spec: {}\nstatus: {observedGeneration: 1}", None, 1)]
#[case::known_to_the_crd("spec: {}\nstatus: {observedGeneration: 1}", Some(Crd::Newer), 0)]
#[case::against_the_crd("  uid: a\nspec: {}\nstatus: {observedGeneration: a}", Some(Crd::Newer), 1)]
#[case::our_own_maximum(
    "spec: {daemon: {statusPollPeriodSeconds: 2147483648}}",
    Some(Crd::Upstream),
    1
)]
fn status_and_our_own_rules(#[case] rest: &str, #[case] crd: Option<Crd>, #[case] exit: i32) {
    cli("check -")
        .args(crd.iter().flat_map(|crd| ["--crd", crd.file()]))
        .feed(format!("{HEAD}{rest}"))
        .exits(exit);
}

#[test]
fn cel_rules_are_said_not_to_be_run_and_a_policy_that_would_deny_is_heard() {
    let crd = CRD
        .to_string()
        .replace("\"maxItems\":1", r#""x-kubernetes-validations":[{"rule":"false"}]"#);
    let manifest = format!("{HEAD}spec: {{drain: {{policy: Evict}}}}");
    let folder =
        tree([("crd.json", &*crd), ("a.yaml", &manifest), ("settings", "unknownFields: deny")]);
    cli("check .").current_dir(&folder).ok().says("CEL rules were not run");
    cli("check . --settings settings")
        .current_dir(&folder)
        .run()
        .exits(1)
        .says("the policy would deny it");
    cli("check a.yaml --crd a.yaml").current_dir(&folder).run().exits(2).says("holds no CRD");
}

/// The code and path of each diagnostic of a configuration with `spec`.
fn faults_under(crd: &Value, spec: Value) -> Vec<String> {
    let folder = tree([("crd.json", &*crd.to_string())]);
    let mut check = cli("check - -o json --crd crd.json");
    let report = check.current_dir(&folder).feed(config("a", spec).to_string()).json();
    let diagnostics = report["diagnostics"].as_array().unwrap().iter();
    diagnostics.map(|it| ["code", "path"].map(|key| it[key].as_str().unwrap()).join(" ")).collect()
}

#[rstest]
#[case::below_its_minimum(json!({"statusPollPeriodSeconds": {"type": "integer", "minimum": 60}}), 59, "out-of-range")]
#[case::below_ours_too(json!({"statusPollPeriodSeconds": {"type": "integer", "minimum": 60}}), 0, "out-of-range")]
#[case::of_another_type(json!({"statusPollPeriodSeconds": {"type": "string"}}), 60, "wrong-type")]
#[case::lacking(json!({}), 60, "unknown-field")]
fn the_crd_binds_our_own_fields_too_and_a_fault_is_reported_once(
    #[case] properties: Value,
    #[case] seconds: u32,
    #[case] code: &str,
) {
    let mut crd = cases::crd_with_fields([]);
    crd.pointer_mut(cases::DAEMON_SCHEMA).unwrap()["properties"] = properties;
    assert_eq!(
        faults_under(&crd, poll(seconds)),
        [format!("{code} spec.daemon.statusPollPeriodSeconds")]
    );
}

#[test]
fn a_version_that_is_not_served_is_refused() {
    let mut crd = cases::crd_with_fields([]);
    crd["spec"]["versions"][0]["served"] = json!(false);
    assert_eq!(faults_under(&crd, json!({})), ["invalid-value apiVersion"]);
}

#[rstest]
#[case::large_patterns(
    json!({"type": "string", "allOf": (0..500).map(|n| json!({"pattern": format!(r"\pL{{1000}}|{n}|")})).collect::<Value>()}),
    json!("a")
)]
#[case::a_slow_pattern(json!({"type": "string", "pattern": "(a?){1000}b"}), json!("a".repeat(1 << 20)))]
#[case::defaults_that_multiply(
    (0..6).fold(json!({"type": "string"}), |inner, _| {
        json!({"type": "array", "default": vec![json!({}); 100], "items": {"type": "object", "properties": {"a": inner}}})
    }),
    json!([{}])
)]
#[case::alternatives_that_multiply(
    json!({"type": "array", "items": {"type": "integer", "oneOf": vec![json!({"minimum": 0}); 10_000], "not": {}}}),
    json!(vec![1; 100_000])
)]
fn a_crd_that_asks_for_too_much_gets_too_large_within_bounded_memory(
    #[case] schema: Value,
    #[case] value: Value,
) {
    let crd = cases::crd_with_fields([("a".into(), schema)]);
    let manifest = config("a", json!({"daemon": {"a": value}})).to_string();
    let folder = tree([("crd.json", &*crd.to_string()), ("a.json", &manifest)]);
    let [crd, manifest] = ["crd.json", "a.json"].map(|name| folder.path().join(name));
    let (output, mebibytes) = cli("check --crd").arg(crd).arg(manifest).peak_memory();
    output.exits(1).says("too-large");
    assert!(mebibytes < 200, "{mebibytes} MiB");
}

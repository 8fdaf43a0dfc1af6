use bootc_config::Code;

use crate::{HEAD, check, only, period, place, with_period};

#[test]
fn ordinary_ways_to_save_a_file_give_one_result_and_one_place() {
    let ways: [fn(&str) -> Vec<u8>; 9] = [
        |text| text.into(),
        |text| text.replace('\n', "\r\n").into(),
        |text| text.replace('\n', "\r").into(),
        |text| text.trim_end().into(),
        |text| format!("\u{feff}{text}").into(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_be_bytes).collect(),
        |text| text.replace('\n', "  # caf\u{e9}\t\n").into(),
        |text| text.replace("cluster", "'cluster'").replace("daemon", "\"daemon\"").into(),
    ];
    for save in ways {
        assert_eq!(period(&check(save(&with_period("60")))), 60);
        assert_eq!(place(&only(check(save(&with_period("0"))))), (7, 30));
    }
}

#[test]
fn json_values_have_their_places_in_characters() {
    let text = "{\"kind\": \"Pod\", \"apiVersion\": \"v1\", \"a\": [1, {}, [\"]\"]]}\n\
                {\"apiVersion\": \"node.bootc.dev/v1alpha1\", \"kind\": \"BootcOperatorConfig\",\n\
                \"metadata\": {\"name\": \"a\", \"annotations\": {\"a\": \"\u{e9}\\\"\"}}, \"spec\": [ ]}";
    assert_eq!(place(&only(check(text))), (3, 65));
    assert_eq!(place(&only(check(text.replace("[ ]", "[,]")))), (3, 66));
}

#[test]
fn what_kubectl_would_drop_is_an_error() {
    let ours = with_period("60");
    for (text, code) in [
        (format!("{ours}    <<: {{statusPollPeriodSeconds: 90}}\n"), Code::DuplicateKey),
        (
            format!(
                "{HEAD}spec: {{daemon: {{<<: {{statusPollPeriodSeconds: 1, statusPollPeriodSeconds: 2}}}}}}"
            ),
            Code::DuplicateKey,
        ),
        (format!("{ours}apiVersion: v1\nkind: ConfigMap\n"), Code::DuplicateKey),
        (format!("{ours}items: []\n"), Code::UnknownField),
        (format!("...\n{ours}"), Code::Syntax),
        (format!("{ours}---\n{ours}").replace('\n', "\r"), Code::Syntax),
        (format!("{ours}# a comment\u{2028}spec: {{}}\n"), Code::Syntax),
    ] {
        let report = check(&text);
        assert!(
            !report.valid && report.diagnostics.iter().any(|fault| fault.code == code),
            "{text}\n{report:#?}"
        );
    }
}

#[test]
fn yaml_that_only_kubectl_refuses_is_refused() {
    for annotations in [
        r#"{a: "\/"}"#,
        r#"{a: "\ud83d\ude00"}"#,
        "{a: b?c}",
        "{a: :b}",
        "{a: &x.y b}",
        "{a: b\u{7f}}",
        "{a: b\n\t}",
        "{~: b}",
        "&a{a: b}",
        "{a: !b}",
        "{a: !!#str b}",
        "\n    a: |\n      \tb",
    ] {
        assert_eq!(
            only(check(format!("{HEAD}  annotations: {annotations}\nspec: {{}}\n"))).code,
            Code::Syntax,
            "{annotations}"
        );
    }
}

#[test]
fn tabs_that_kubectl_takes_are_taken() {
    for annotations in [
        "{a:\tb}",
        "\n    a: |2\n      \tb",
        "\n    a: |\n      b\n      \tc",
        "\n    a: b\n      \t",
        "\n    a: \"b\n\tc\"",
    ] {
        assert_eq!(
            check(format!("{HEAD}  annotations: {annotations}\nspec: {{}}\n")).diagnostics,
            [],
            "{annotations}"
        );
    }
}

#[test]
fn a_near_miss_of_our_kind_is_an_error_and_its_neighbours_are_skipped() {
    for kind in ["bootcoperatorconfig", "BootcOperatorConfigs", "BootcOperatorCofnig"] {
        let fault = only(check(with_period("60").replace("BootcOperatorConfig", kind)));
        assert_eq!(fault.help.as_deref(), Some("write kind: BootcOperatorConfig"));
    }
    let report = check(with_period("0").replace("BootcOperatorConfig", "BootcNodePool"));
    assert!(report.valid && report.configs.is_empty());
}

#[test]
fn a_configuration_is_found_in_a_list_and_a_nested_list_is_refused() {
    let ours =
        "{apiVersion: node.bootc.dev/v1alpha1, kind: BootcOperatorConfig, metadata: {name: a}}";
    let list = |items: &str| {
        format!("{{apiVersion: v1, kind: List, items: [{{apiVersion: v1, kind: Pod}}, {items}]}}")
    };
    assert_eq!(only(check(format!("---\n{}", list(ours)))).path, "spec");
    let nested = only(check(format!("---\n{}", list(&list("{apiVersion: v1, kind: Pod}")))));
    assert_eq!((nested.code, &*nested.path), (Code::InvalidValue, "items"));
}

#[test]
fn metadata_is_judged_as_the_api_server_judges_it() {
    for (line, path) in [
        ("creationTimestamp: 2026-02-30T00:00:00Z", "metadata.creationTimestamp"),
        ("creationTimestamp: 2026-01-01", "metadata.creationTimestamp"),
        ("labels: {1171.0e3: a}", "metadata.labels.1.171e+06"),
        ("labels: {!!float 1000000: a}", "metadata.labels.1e+06"),
        ("finalizers: [a b]", "metadata.finalizers[0]"),
        ("finalizers: [orphan, foregroundDeletion]", "metadata.finalizers"),
        (
            "ownerReferences: [{apiVersion: v1, kind: Node, name: a}]",
            "metadata.ownerReferences[0].uid",
        ),
        ("managedFields: [{manger: a}]", "metadata.managedFields[0].manger"),
        (&format!("annotations: {{a: {}}}", "b".repeat(256 << 10)), "metadata.annotations"),
    ] {
        assert_eq!(only(check(format!("{HEAD}  {line}\nspec: {{}}\n"))).path, path);
    }
}

/// What is said about a configuration with `line` in its metadata.
fn said_about(line: &str) -> Vec<String> {
    let report = check(format!("{HEAD}  {line}\nspec: {{}}\n"));
    report.diagnostics.into_iter().map(|found| found.message).collect()
}

fn owners(controllers: usize) -> String {
    let owner = |n| format!("{{apiVersion: v1, kind: Node, name: a, uid: u{n}, controller: true}}");
    format!("ownerReferences: [{}]", (0..controllers).map(owner).collect::<Vec<_>>().join(", "))
}

#[test]
fn metadata_just_inside_each_limit_is_accepted() {
    for line in [
        &format!("annotations: {{a: {}}}", "b".repeat((256 << 10) - 1)),
        "finalizers: [orphan]",
        "finalizers: [foregroundDeletion]",
        &owners(1),
        "generation: 2.0",
        "generateName: a-",
    ] {
        assert_eq!(said_about(line), [""; 0], "{line:.60}");
    }
}

#[test]
fn a_fault_in_metadata_says_what_was_expected() {
    for (line, start) in [
        (owners(2).as_str(), "more than one owner is the controller"),
        (&owners(3), "more than one owner is the controller"),
        (&owners(1).replace("true", "1"), "expected true or false"),
        ("generation: 2.5", "expected a whole number"),
        ("generation: 1.0e+19", "expected a whole number"),
        ("finalizers: a", "expected a list"),
        ("labels: [a]", "expected an object"),
        ("uid: [a]", "expected a string"),
    ] {
        let said = said_about(line);
        assert!(said.len() == 1 && said[0].starts_with(start), "{line}: {said:?}");
    }
}

#[test]
fn an_object_is_known_by_its_own_kind_or_else_by_its_typed_list() {
    let (ours, item) = ("node.bootc.dev/v1alpha1", "metadata: {name: a}, spec: {}");
    let list = |version, kind, item| {
        format!("{{apiVersion: {version}, kind: {kind}, items: [{{{item}}}]}}")
    };
    for (text, faulty) in [
        (list("v1", "PodList", item), &[][..]),
        (list(ours, "BootcOperatorConfigList", item), &[]),
        (list("node.bootc.dev/v9", "BootcOperatorConfigList", item), &["apiVersion"]),
        (list("v1", "PodList", "kind: Pod"), &["apiVersion"]),
        (format!("{{apiVersion: {ours}, kind: BootcConfig, {item}}}"), &["kind"]),
        (format!("{{apiVersion: {ours}, kind: BootcOperatorCfg, {item}}}"), &["kind"]),
        ("{apiVersion: v1, kind: 'a b'}".into(), &["kind"]),
        ("{apiVersion: v1, kind: ''}".into(), &["kind"]),
    ] {
        let report = check(format!("---\n{text}"));
        let paths: Vec<_> = report.diagnostics.into_iter().map(|found| found.path).collect();
        assert_eq!(paths, faulty, "{text}");
    }
}

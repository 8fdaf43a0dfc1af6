//! Folders as people keep them.

use std::collections::BTreeMap;

use bootc_config_testkit::{Run, cases, root, shell, tool, yaml_documents};
use rstest::rstest;
use serde_json::{Value, json};

use crate::{HEAD, cli, tree, with_period};

#[test]
fn every_recorded_tree_gets_its_outcome() {
    for row in cases::rows::<Value>("trees.jsonl") {
        let files: BTreeMap<String, String> = serde_json::from_value(row["files"].clone()).unwrap();
        let args: Vec<String> = serde_json::from_value(row["args"].clone()).unwrap();
        let folder = tree(files.iter().map(|(name, text)| (&**name, text)));
        let output = cli("check -o json").args(args).current_dir(&folder).run();
        let (report, context) = (output.json(), format!("{}: {}", row["name"], output.stdout));
        assert_eq!(output.code, row["exit"], "{context}");
        assert!(
            row["configs"].is_null()
                || row["configs"] == report["configs"].as_array().unwrap().len(),
            "{context}"
        );
        let is_it = |found: &Value| {
            let file = json!(found["file"].as_str().map(|file| file.trim_start_matches("./")));
            found["code"] == row["code"]
                && [("file", &file), ("line", &found["line"])]
                    .iter()
                    .all(|(key, value)| row[key].is_null() || row[key] == **value)
        };
        assert!(
            row["code"].is_null() || report["diagnostics"].as_array().unwrap().iter().any(is_it),
            "{context}"
        );
    }
}

/// Each diagnostic as `file:line code`.
fn found(files: &[(&str, &str)], args: &str) -> Vec<String> {
    let folder = tree(files.iter().copied());
    let report = cli(&format!("check -o json {args}")).current_dir(&folder).run().json();
    let describe = |it: &Value| {
        format!(
            "{}:{} {}",
            it["file"].as_str().unwrap_or_default().trim_start_matches("./"),
            it["line"],
            it["code"].as_str().unwrap()
        )
    };
    report["diagnostics"].as_array().unwrap().iter().map(describe).collect()
}

#[rstest]
#[case::values_that_hold_one("extra:\n  - apiVersion: node.bootc.dev/v1alpha1\n    kind: BootcOperatorConfig\n".into(), None)]
#[case::broken_values_that_hold_one("a: [\nextra:\n  kind: BootcOperatorConfig\n".into(), None)]
#[case::a_broken_neighbour(with_period("[").replace("OperatorConfig", "NodePool"), None)]
#[case::a_comment("# kind: BootcOperatorConfig\n}".into(), None)]
#[case::a_secret_that_names_us("apiVersion: v1\nkind: Secret\ndata: {a: 'ENC[BootcOperatorConfig]'}\nsops: {}\n".into(), None)]
#[case::no_kind(with_period("1").replace("kind: BootcOperatorConfig\n", ""), Some("1 required"))]
#[case::a_wrong_case(with_period("1").replace("BootcOperatorConfig", "bootcoperatorconfig"), Some("2 invalid-value"))]
#[case::a_shortened_kind(with_period("1").replace("BootcOperatorConfig", "OperatorConfig"), Some("2 invalid-value"))]
#[case::a_missing_colon(with_period("1").replace("kind:", "kind"), Some("2 syntax"))]
#[case::tabs(with_period("1").replace("  ", "\t"), Some("4 syntax"))]
#[case::a_code_fence(format!("```yaml\n{}```\n", with_period("1")), Some("1 syntax"))]
#[case::broken_json(r#"{"apiVersion": "node.bootc.dev/v1alpha1", "kind": "BootcOperatorConfig",}"#.into(), Some("1 syntax"))]
#[case::a_bare_list("- {apiVersion: node.bootc.dev/v1alpha1, kind: BootcOperatorConfig}\n".into(), Some("1 wrong-type"))]
#[case::a_broken_neighbour_in_our_file(with_period("1") + "---\na: [\n", Some("9 syntax"))]
#[case::utf_16_with_no_mark(with_period("1").chars().flat_map(|c| [c, '\0']).collect(), Some("1 syntax"))]
#[case::our_broken_policy("kind: ClusterAdmissionPolicy\nmetadata: {name: bootc-config}\nspec: {rules: [{resources: [bootcoperatorconfigs]}]\n".into(), Some("3 syntax"))]
#[case::a_template(format!("{{{{- if .Values.on }}}}\n{}{{{{- end }}}}\n", with_period("1")), Some("1 not-rendered"))]
#[case::a_template_that_parses(with_period("\"{{ .Values.poll }}\""), Some("7 not-rendered"))]
#[case::braces_in_an_annotation(with_period("0").replace("spec:", "  annotations: {a: \"{{ b }}\"}\nspec:"), Some("8 out-of-range"))]
fn in_a_folder_only_our_files_count(#[case] text: String, #[case] expected: Option<&str>) {
    let expected = Vec::from_iter(expected.map(|it| format!("a.yaml:{it}")));
    assert_eq!(found(&[("a.yaml", &text)], "."), expected);
    assert_eq!(found(&[("a.yaml", &text)], "--only-ours a.yaml"), expected);
}

#[test]
fn a_named_file_is_as_strict_as_kubectl() {
    assert_eq!(found(&[("a.yaml", "a: 1\n")], "a.yaml"), ["a.yaml:1 required"; 2]);
}

#[test]
fn a_utf_16_file_counts_and_a_fifo_does_not() {
    let folder = tree([
        (
            "a.yaml",
            format!("\u{feff}{}", with_period("0"))
                .encode_utf16()
                .flat_map(u16::to_le_bytes)
                .collect::<Vec<_>>(),
        ),
        ("b.yaml", b"a: 1".into()),
    ]);
    shell("mkfifo c.yaml; ln -s gone d.yaml; timeout 60 bootc-config check .")
        .current_dir(&folder)
        .run()
        .exits(1)
        .says("1 error, 0 warnings (1 file checked, 1 skipped)");
}

#[rstest]
#[case::ignored(".", 0)]
#[case::named("build", 1)]
#[case::no_ignore(". --no-ignore", 1)]
#[case::by_name(". --no-ignore --exclude a.yaml", 0)]
#[case::from_the_working_folder("build --exclude ./build/deep", 0)]
#[case::from_the_named_folder("build --exclude deep/*.yaml", 0)]
#[case::a_named_file("build/deep/a.yaml other.yaml --only-ours --exclude build/", 0)]
fn ignore_files_count_within_the_folder_and_not_above(#[case] args: &str, #[case] faults: usize) {
    let files = [
        (".gitignore", "build/\na.yaml\n"),
        ("build/deep/a.yaml", &with_period("0")),
        ("build/b.yaml", "a: 1"),
        ("other.yaml", "a: 1"),
    ];
    assert_eq!(found(&files, args).len(), faults);
}

const OPERATIONS: &str =
    "- op: replace\n  path: /spec/daemon/statusPollPeriodSeconds\n  value: 0\n";

#[rstest]
#[case::a_merge_patch("patchesStrategicMerge: [p.yaml]".into(), with_period("0"), "edge/p.yaml:7")]
#[case::operations("patches: [{path: p.yaml, target: {kind: BootcOperatorConfig}}]".into(), OPERATIONS.into(), "edge/p.yaml:3")]
#[case::inline_operations(format!("patches:\n- target: {{kind: BootcOperatorConfig}}\n  patch: |-\n    {}", OPERATIONS.replace('\n', "\n    ")), String::new(), "edge/kustomization.yaml:7")]
#[case::an_inline_merge_patch(format!("patches:\n- patch: |\n    {}", with_period("0").replace('\n', "\n    ")), String::new(), "edge/kustomization.yaml:10")]
fn a_patch_is_blamed_where_it_is_written(
    #[case] listing: String,
    #[case] patch: String,
    #[case] place: &str,
    #[values(".", "-k edge")] args: &str,
) {
    let (base, overlay) = (with_period("60"), format!("resources: [../base]\n{listing}\n"));
    let files = [
        ("base/a.yaml", &*base),
        ("base/kustomization.yaml", "resources: [a.yaml]"),
        ("edge/kustomization.yaml", &overlay),
        ("edge/p.yaml", &patch),
    ];
    assert_eq!(found(&files, args), [format!("{place} out-of-range")]);
}

#[test]
fn a_patch_needs_no_spec_and_the_hook_finds_its_kustomization() {
    let (base, patch) = (with_period("60"), format!("{HEAD}$patch: delete\n"));
    let files = [
        ("base/a.yaml", &*base),
        ("edge/kustomization.yaml", "patches: [{path: more/p.yaml}]"),
        ("edge/more/p.yaml", &patch),
    ];
    assert_eq!(found(&files, "--only-ours base/a.yaml edge/more/p.yaml"), [""; 0]);
}

#[test]
fn a_rendered_fault_shows_its_base_or_else_the_rendered_text() {
    let files = [
        ("base/a.yaml", &*with_period("0")),
        ("base/kustomization.yaml", "resources: [a.yaml]"),
        ("edge/kustomization.yaml", "resources: [../base]\nnamePrefix: A-"),
    ];
    assert_eq!(
        found(&files, "-k edge"),
        ["<kustomize edge>:4 invalid-value", "base/a.yaml:7 out-of-range"]
    );
    cli("check -k tests/cases").run().exits(2).says("cannot render");
}

#[rstest]
#[case::chart_values("settings: {statusPollPeriodSeconds: {min: 61}}\nmode: monitor", 1)]
#[case::a_parent_charts_values("bootc-config: {settings: {requiredName: a}}\nother: 1", 1)]
#[case::values_with_no_limits("crd: {install: false}", 0)]
#[case::misspelt_values("setings: {}\nmode: monitor", 2)]
#[case::an_unrelated_policy(
    "{kind: ClusterAdmissionPolicy, metadata: {name: a}, spec: {module: 'a/b:v1', rules: [{resources: [bootcoperatorconfigs]}]}}",
    2
)]
#[case::settings_outside_spec(
    "{kind: ClusterAdmissionPolicy, settings: {}, spec: {module: 'a/bootc-config:v1'}}",
    2
)]
#[case::a_setting_outside_settings(
    "{kind: ClusterAdmissionPolicy, spec: {module: 'a/bootc-config:v1', requiredName: a}}",
    2
)]
#[case::a_renamed_policy(
    "{kind: ClusterAdmissionPolicy, spec: {module: 'a/b:v1', settings: {requiredName: a}}}",
    1
)]
fn settings_never_fail_open(#[case] settings: &str, #[case] exit: i32) {
    let folder = tree([("a.yaml", with_period("60")), ("s.yaml", format!("---\n{settings}"))]);
    cli("check a.yaml --settings s.yaml").current_dir(&folder).run().exits(exit);
}

#[test]
fn the_charts_policy_excuses_a_newer_field_but_no_typo() {
    let policy = std::fs::read_to_string(root().join("deploy/policy.yaml")).unwrap();
    for (key, exit) in [("newerField", 0), ("statusPollPeriodSecond", 1)] {
        let folder = tree([
            ("a.yaml", with_period("60").replace("statusPollPeriodSeconds", key)),
            ("z.yaml", policy.clone()),
        ]);
        for args in [".", "a.yaml --settings z.yaml"] {
            cli("check")
                .args(args.split(' '))
                .current_dir(&folder)
                .run()
                .exits(exit)
                .says("unknown-field");
        }
    }
}

#[test]
fn this_repository_passes_as_a_folder_and_through_the_hook() {
    let faulty = "--exclude examples --exclude fuzz";
    cli(&format!("check . --deny-warnings {faulty}")).ok().says("in ./deploy/operator-config.yaml");
    let hook =
        &yaml_documents(&std::fs::read_to_string(root().join(".pre-commit-hooks.yaml")).unwrap())
            [0][0];
    let files = tool("find")
        .args(["deploy", "tests", "crates/js/package.json", ".github", "-type", "f"])
        .ok()
        .stdout;
    let matching = tool("grep").args(["-E", hook["files"].as_str().unwrap()]).feed(files).stdout;
    shell(&format!("xargs {}", hook["entry"].as_str().unwrap()))
        .feed(matching)
        .exits(0)
        .says("operator-config.yaml");
}

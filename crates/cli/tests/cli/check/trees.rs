//! Folders as people keep them.

use std::collections::BTreeMap;
use std::path::Path;

use bootc_config_testkit::{Run, cases, root, shell, tool, yaml_documents};
use rstest::rstest;
use serde_json::Value;

use super::{daemon, described, found};
use crate::{HEAD, cli, tree, with_period};

#[rstest]
fn every_recorded_tree_gets_its_outcome(
    #[values("trees.jsonl", "limits.jsonl", "missed.jsonl")] table: &str,
) {
    let wrong = cases::rows::<Value>(table).into_iter().filter_map(|row| {
        let files: BTreeMap<String, String> = serde_json::from_value(row["files"].clone()).unwrap();
        let args: Vec<String> = serde_json::from_value(row["args"].clone()).unwrap();
        let folder = tree(files.iter().map(|(name, text)| (&**name, text)));
        let output = cli("check -o json").args(args).current_dir(&folder).run();
        let report = output.json();
        let is_it = |found: &Value| {
            let file = Path::new(found["file"].as_str().unwrap_or_default());
            row["file"].as_str().is_none_or(|name| file.ends_with(name))
                && ["code", "line"].iter().all(|key| row[key].is_null() || row[key] == found[key])
        };
        let is_kept = |(name, text): (&String, &String)| {
            std::fs::read(folder.path().join(name)).unwrap() == text.as_bytes()
        };
        let is_right = output.code == row["exit"]
            && (row["configs"].is_null()
                || row["configs"] == report["configs"].as_array().unwrap().len())
            && (row["code"].is_null() && row["file"].is_null()
                || report["diagnostics"].as_array().unwrap().iter().any(is_it))
            && (row["unchanged"].is_null() || files.iter().all(is_kept));
        (!is_right).then(|| format!("{}: {}", row["name"], output.stdout))
    });
    assert_eq!(wrong.collect::<String>(), "");
}

/// A bad configuration, indented below `outer`.
fn within(outer: &str) -> String {
    format!("{outer}\n    {}", with_period("0").replace('\n', "\n    "))
}

#[rstest]
#[case::values_that_hold_one("extra:\n  - apiVersion: node.bootc.dev/v1alpha1\n    kind: BootcOperatorConfig\n".into(), None)]
#[case::values_that_quote_a_reference("may read: |\n  - apiVersion: node.bootc.dev/v1alpha1\n    kind: BootcOperatorConfig\n".into(), None)]
#[case::values_that_set_one(within("extraObjects:\n-"), Some("3 not-rendered?"))]
#[case::values_that_quote_one(within("extraDeploy:\n- |"), Some("3 not-rendered?"))]
#[case::an_openshift_template(
    within("apiVersion: v1\nkind: Template\nobjects:\n-"),
    Some("5 not-rendered?")
)]
#[case::a_playbook(within("- k8s:\n   definition:"), Some("3 not-rendered?"))]
#[case::a_kustomization_with_a_chart(
    within("helmCharts:\n- valuesInline:\n   extra:"),
    Some("4 not-rendered?")
)]
#[case::a_patch_is_judged_instead(within("patchesStrategicMerge:\n-"), Some("9 out-of-range"))]
#[case::prose(within("apiVersion: v1\nkind: ConfigMap\ndata:\n  example: |"), None)]
#[case::a_review(within("apiVersion: v1\nkind: AdmissionReview\nrequest:\n  object:"), None)]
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
#[case::a_template(format!("{{{{- if .Values.on }}}}\n{}{{{{- end }}}}\n", with_period("1")), Some("1 not-rendered?"))]
#[case::a_template_that_parses(with_period("\"{{ .Values.poll }}\""), Some("7 not-rendered?"))]
#[case::braces_in_an_annotation(with_period("0").replace("spec:", "  annotations: {a: \"{{ b }}\"}\nspec:"), Some("8 out-of-range"))]
#[case::an_indented_start("  apiVersion: node.bootc.dev/v1alpha1\n  kind: BootcOperatorConfig\nspec: {}\n".into(), Some("3 syntax"))]
#[case::braces_beside_our_syntax_error(with_period("[").replace("spec:", "  annotations:\n    a: see {{ b }}\n    c: |\n      {{ d }}\nspec:"), Some("11 syntax"))]
#[case::quoted_braces_on_the_broken_line(with_period("1").replace("spec:", "  labels: {a: '{{ b }}', c: [}\nspec:"), Some("5 syntax"))]
#[case::an_action_with_quotes_in_quotes(with_period("1").replace("cluster", "\"{{ include \"a\" . }}\""), Some("4 not-rendered?"))]
#[case::a_broken_workload(daemon("--bootc-poll-interval=1s]"), Some("11 syntax"))]
#[case::a_templated_workload(
    daemon("'--bootc-poll-interval={{ .Values.poll }}'"),
    Some("11 not-rendered?")
)]
#[case::a_broken_release("kind: HelmRelease\nspec: {chart: {spec: {chart: bootc-config}}\n".into(), Some("2 syntax"))]
#[case::a_broken_kustomization("patches:\n- target: {kind: BootcOperatorConfig}}\n".into(), Some("2 syntax"))]
#[case::a_variable(with_period("${POLL}"), Some("7 not-rendered?"))]
#[case::a_variable_in_the_name(with_period("1").replace("cluster", "${NAME}"), Some("4 not-rendered?"))]
#[case::an_escaped_variable(with_period("$${POLL}"), Some("7 wrong-type"))]
#[case::an_empty_section(format!("{HEAD}spec:\n  daemon:\n"), Some("6 empty-value?"))]
#[case::a_written_null(with_period("null"), None)]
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
fn a_utf_16_file_counts() {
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
    cli("check .")
        .current_dir(&folder)
        .run()
        .exits(1)
        .says("1 error, 0 warnings (1 file checked, 1 skipped)");
}

#[test]
fn what_a_walk_cannot_read_is_reported_unless_it_was_read_by_another_path() {
    let folder =
        tree([("site/real/a.yaml", with_period("60")), ("other/a.yaml", with_period("0"))]);
    let script = "cd site; mkfifo c.yaml notes p; echo 'patches: [{path: p}]' > Kustomization; ln -s gone d.yaml; ln -s ../other e; ln -s real f; ln -s . g; timeout 60 bootc-config check . -o json";
    let report = shell(script).current_dir(&folder).ok().json();
    assert_eq!(
        described(&report),
        ["c.yaml:1 skipped?", "d.yaml:1 skipped?", "e:1 skipped?", "p:1 skipped?"]
    );
    assert_eq!(report["summary"]["skippedFiles"], 7);
    cli("check site --deny-warnings --exclude [cd].yaml --exclude e/ --exclude p")
        .current_dir(&folder)
        .ok();
}

#[test]
fn a_template_does_not_hide_the_fault_of_a_document_without_actions() {
    let text = format!(
        "apiVersion: v1\nkind: Pod\nname: {{{{ .Release.Name }}}}\n---\n{}",
        with_period("0")
    );
    assert_eq!(
        found(&[("a.yaml", &text)], "."),
        ["a.yaml:3 not-rendered?", "a.yaml:11 out-of-range"]
    );
}

#[test]
fn the_search_of_one_long_broken_line_takes_linear_time() {
    let folder = tree([(
        "a.yaml",
        format!("{}[bootc {}", " ".repeat(1 << 20), "kind: a, ".repeat(200_000)),
    )]);
    shell("ulimit -t 30; exec bootc-config check .").current_dir(&folder).ok();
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

#[rstest]
#[case::a_file("cp ../rules .gitignore", 0)]
#[case::a_link("ln -s ../rules .gitignore", 1)]
#[case::a_fifo("mkfifo .gitignore", 1)]
#[case::a_link_to_a_fifo("mkfifo ../pipe; ln -s ../pipe .gitignore", 1)]
#[case::overruled_from_nearer("cp ../rules .gitignore; echo '!a.yaml' > deep/.gitignore", 1)]
#[case::in_a_sibling("mkdir a z; cp ../rules a/.gitignore; cp ../rules z/.gitignore", 1)]
#[case::anchored("echo /a.yaml > deep/.gitignore", 0)]
#[case::saved_on_windows(r"printf '\xef\xbb\xbfa.yaml\r\n' > .gitignore", 0)]
fn an_ignore_file_counts_where_git_would_read_it(#[case] make: &str, #[case] code: i32) {
    let bad = with_period("0");
    let folder = tree([("rules", "a.yaml"), ("site/deep/a.yaml", &bad), ("site/b.yaml", "a: 1")]);
    shell(&format!("ln -s site link; cd site; {make}")).current_dir(&folder).ok();
    for (from, named) in [("site", "."), (".", "site/"), (".", "link")] {
        let script = format!("cd {from}; timeout 60 bootc-config check {named}");
        shell(&script).current_dir(&folder).run().exits(code);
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

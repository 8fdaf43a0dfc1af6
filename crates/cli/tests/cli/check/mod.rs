mod ci;
mod clusters;
mod fix;
mod limits;
mod patches;
mod planted;
mod trees;

use bootc_config_testkit::{Run, shell};
use serde_json::{Value, json};

use crate::{cli, tree, with_period};

/// Each diagnostic as `file:line code`, with a `?` after a warning's.
fn found(files: &[(&str, &str)], args: &str) -> Vec<String> {
    let folder = tree(files.iter().copied());
    described(&cli(&format!("check -o json {args}")).current_dir(&folder).run().json())
}

fn described(report: &Value) -> Vec<String> {
    let describe = |it: &Value| {
        let place = it["file"]
            .as_str()
            .map(|file| format!("{}:{} ", file.trim_start_matches("./"), it["line"]));
        let mark = if it["severity"] == "warning" { "?" } else { "" };
        format!("{}{}{mark}", place.unwrap_or_default(), it["code"].as_str().unwrap())
    };
    report["diagnostics"].as_array().unwrap().iter().map(describe).collect()
}

/// The daemon's workload, with `args` on line 11.
fn daemon(args: &str) -> String {
    format!(
        "apiVersion: apps/v1\nkind: DaemonSet\nmetadata: {{name: bootc-operator-daemon}}\nspec:\n  template:\n    metadata:\n      \
         labels: {{app.kubernetes.io/name: bootc-operator, app.kubernetes.io/component: daemon}}\n    spec:\n      containers:\n      \
         - name: daemon\n        args: [{args}]\n"
    )
}

#[test]
fn json_has_the_documented_shape() {
    let report = cli("check - --output json").feed(with_period("0300")).exits(0).json();
    assert_eq!(report["configs"][0]["spec"]["daemon"]["statusPollPeriodSeconds"], 192);
    assert_eq!(
        (&report["valid"], &report["configs"][0]["name"]),
        (&json!(true), &json!("cluster"))
    );
    let warning = json!({
        "severity": "warning", "code": "octal", "path": "spec.daemon.statusPollPeriodSeconds",
        "message": "the leading zero makes this octal, so it is read as 192", "help": "write 300, or 192 if that is meant",
        "file": "<input>", "line": 7, "column": 30, "endLine": 7, "endColumn": 34,
    });
    assert_eq!(report["diagnostics"], json!([warning]));
    assert_eq!(
        cli("check - -o json --deny-warnings").feed(with_period("0300")).exits(1).json()["valid"],
        false
    );
}

#[test]
fn text_underlines_the_value_and_has_colour_only_when_forced() {
    let underlined = "7 |     statusPollPeriodSeconds: 5m\n  |                              ^^\n";
    let output = cli("check -")
        .feed(with_period("5m"))
        .exits(1)
        .says(underlined)
        .says("help: write 300")
        .says("<input>:7:30");
    assert!(!output.stdout.contains('\u{1b}'));
    cli("check -")
        .env_remove("NO_COLOR")
        .env("CLICOLOR_FORCE", "1")
        .feed(with_period("5m"))
        .says("\u{1b}[");
}

#[test]
fn a_file_name_cannot_break_out_of_an_annotation() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a,b:\n::c%.yaml"), with_period("5m")).unwrap();
    let output = cli("check . --output github").current_dir(&folder).run().exits(1);
    let annotation = "::error file=a%2Cb%3A\\n%3A%3Ac%25.yaml,line=7,col=30,title=wrong-type::spec.daemon.statusPollPeriodSeconds: \
                      expected a whole number of seconds, found the string \"5m\"%0Ahelp: write 300\ninvalid: 1 error, 0 warnings (1 file checked, 0 skipped)\n";
    assert_eq!(output.stdout, annotation);
}

#[test]
fn all_inputs_count_as_one_cluster_and_each_file_counts_once() {
    let folder = tree([
        ("a.yaml", &*with_period("60")),
        ("notes.txt", "}"),
        (".git/b.yaml", "}"),
        ("deep/pod.json", r#"{"apiVersion": "v1", "kind": "Pod"}"#),
    ]);
    std::os::unix::fs::symlink("a.yaml", folder.path().join("link.yaml")).unwrap();
    cli("check . a.yaml").current_dir(&folder).ok().says("valid: \"cluster\" in ./a.yaml");
    cli("check deep").current_dir(&folder).ok().says("the defaults apply");
    cli("check a.yaml -")
        .current_dir(&folder)
        .feed(with_period("60"))
        .exits(1)
        .says("multiple-configs");
    std::fs::write(folder.path().join("deep/b.yml"), with_period("60")).unwrap();
    cli("check .")
        .current_dir(&folder)
        .run()
        .exits(1)
        .says("after \"cluster\" in ./a.yaml:4:9")
        .says("--each or -k")
        .says("deep/b.yml:4:9");
}

#[test]
fn what_cannot_be_read_or_written_is_exit_2() {
    let report =
        cli("check deploy/operator-config.yaml missing.yaml -o json").run().exits(2).json();
    assert_eq!(
        (&report["valid"], &report["diagnostics"][0]["code"]),
        (&json!(false), &json!("io"))
    );
    cli("check deploy/operator-config.yaml --settings -")
        .feed("requiredNmae: a")
        .exits(2)
        .says("write requiredName");
    cli("check - --settings -").run().exits(2).says("twice");
    shell("bootc-config check deploy/operator-config.yaml >/dev/full")
        .run()
        .exits(2)
        .says("cannot write");
}

#[test]
fn helms_output_serves_as_input_and_as_settings() {
    let chart = "helm template deploy/chart --kube-version 1.34.3 --set module=example.com/a:v1,settings.requiredName=main";
    shell(&format!("{chart} | bootc-config check -")).ok().says("the defaults apply");
    shell(&format!("{chart} | bootc-config check deploy/operator-config.yaml --settings -"))
        .run()
        .exits(1)
        .says("name it main");
}

#[test]
fn no_file_name_reaches_a_line_of_githubs_log_that_is_not_an_annotation() {
    let folder = tree([("##[stop-commands]x.yaml", with_period("60"))]);
    assert!(!cli("check . -o github").current_dir(&folder).ok().stdout.contains("##["));
}

#[test]
fn a_fault_in_helms_output_names_its_template() {
    let rendered = format!(
        "---\n# Source: site/templates/a.yaml\napiVersion: v1\nkind: Pod\n---\n# Source: site/templates/b.yaml\n{}",
        with_period("0")
    );
    cli("check -").feed(&rendered).exits(1).says("rendered from site/templates/b.yaml");
    assert_eq!(
        cli("check - -o json").feed(rendered).json()["diagnostics"][0]["template"],
        "site/templates/b.yaml"
    );
}

#[test]
fn a_failed_render_fails_deny_warnings() {
    shell("{ helm template missing || true; } | bootc-config check --deny-warnings")
        .run()
        .exits(1)
        .says("no-input");
}

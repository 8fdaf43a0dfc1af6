//! The program behind `make demo`.

use std::process::Command;

fn demo(args: &[&str]) -> (Option<i32>, String) {
    let root = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");
    let output =
        Command::new(env!("CARGO_BIN_EXE_demo")).current_dir(root).args(args).output().unwrap();
    (output.status.code(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

#[test]
fn the_examples_get_the_verdicts_that_the_readme_shows() {
    let files = ["bad-period", "misspelt-field", "second-instance", "valid"]
        .map(|name| format!("examples/requests/{name}.json"));
    let (code, printed) =
        demo(&[&["--existing=cluster"], &files.each_ref().map(String::as_str)[..]].concat());
    assert_eq!(code, Some(0));
    assert!(
        include_str!("../../../README.md").contains(&format!("```text\n{printed}```")),
        "{printed}"
    );
}

#[test]
fn a_users_own_review_is_judged_under_their_settings() {
    let settings = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&settings, "\u{feff}{\"requiredName\": \"main\"}\r\n").unwrap();
    let (_, printed) = demo(&[
        "--settings",
        settings.path().to_str().unwrap(),
        "tests/cases/reviews/create-minimal.json",
        "LICENSE",
    ]);
    assert!(
        printed.contains("denied\n  [required-name]")
            && printed.contains("LICENSE: denied\n  [syntax]"),
        "{printed}"
    );
}

#[test]
fn settings_that_cannot_be_read_are_an_error() {
    let (code, printed) = demo(&["--settings", "missing.json", "examples/requests/valid.json"]);
    assert!(code == Some(2) && printed.contains("cannot read missing.json"), "{printed}");
}

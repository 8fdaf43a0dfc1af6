//! `--fix`.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;

use bootc_config_testkit::generate::seeded;
use bootc_config_testkit::{Run, shell};
use proptest::prelude::*;
use proptest::sample::select;
use rstest::rstest;

use super::described;
use crate::{HEAD, cli, tree, with_period};

/// The file after a run, and that run's report.
fn fix(contents: &[u8]) -> (Vec<u8>, serde_json::Value) {
    let folder = tree([("a.yaml", contents)]);
    let report = cli("check a.yaml --fix -o json").current_dir(&folder).run().json();
    (std::fs::read(folder.path().join("a.yaml")).unwrap(), report)
}

#[rstest]
#[case::a_quoted_true("controller: {allowInsecureRegistry: 'true'}")]
#[case::a_misspelt_switch("controller: {allowInsecureRegistri: true}")]
#[case::a_misspelt_section_with_the_switch("controler: {allowInsecureRegistry: yes}")]
#[case::a_fraction("daemon: {statusPollPeriodSeconds: 1.5}")]
#[case::a_leading_zero("daemon: {statusPollPeriodSeconds: '0300'}")]
#[case::another_unit("daemon: {statusPollPeriodMinutes: 5}")]
#[case::milliseconds("daemon: {statusPollPeriodMSeconds: 500}")]
#[case::microseconds("daemon: {statusPollPeriod\u{b5}Seconds: 500}")]
#[case::a_unit_at_the_end("daemon: {statusPollPeriodSecondsMs: 500}")]
#[case::a_merged_map("controller: &a {statusPollPeriodSeconds: 5m}, daemon: {<<: *a}")]
#[case::a_key_that_is_there_already(
    "daemon: {statusPollPeriodSeconds: 1, statusPollPeriodSecond: 2}"
)]
#[case::two_typos_of_one_key("daemon: {statusPolPeriodSeconds: 1, statusPollPeriodSecond: 2}")]
#[case::a_misplaced_key("controller: {statusPollPeriodSeconds: 1}")]
#[case::an_anchor_and_its_alias(
    "daemon: {statusPollPeriodSeconds: &a 5m}, controller: {tagResolutionPeriodSeconds: *a}"
)]
#[case::a_tag("daemon: {statusPollPeriodSeconds: !!str 300}")]
fn nothing_is_guessed_and_nothing_insecure_is_turned_on(#[case] spec: &str) {
    let text = format!("{HEAD}spec: {{{spec}}}\n");
    let (after, report) = fix(text.as_bytes());
    assert_eq!((after, &report["valid"]), (text.into_bytes(), &false.into()));
}

#[test]
fn a_link_stays_a_link_a_mode_is_kept_and_a_diff_changes_nothing() {
    let folder = tree([("real/a.yaml", with_period("5m").replace("daemon", "deamon"))]);
    let run = |script: &str| shell(script).current_dir(&folder).run();
    run("chmod 640 real/a.yaml; ln -s real/a.yaml link.yaml; cp real/a.yaml copy").exits(0);
    let diff = run("bootc-config check real --fix --diff").exits(1).stdout;
    assert!(
        diff.contains("-    statusPollPeriodSeconds: 5m\n")
            && diff.contains("+  daemon:\n+    statusPollPeriodSeconds: 300\n"),
        "{diff}"
    );
    run("cmp copy real/a.yaml; bootc-config check link.yaml --fix; test -L link.yaml; test $(ls -A real) = a.yaml").exits(0).says("fixed link.yaml:7:30");
    let real = folder.path().join("real/a.yaml");
    assert_eq!(
        (
            std::fs::read_to_string(&real).unwrap(),
            real.metadata().unwrap().permissions().mode() & 0o777
        ),
        (with_period("300"), 0o640)
    );
    run("cp copy real/a.yaml; chmod 444 real/a.yaml; bootc-config check real --fix")
        .exits(2)
        .says("read-only");
}

#[test]
fn a_rendered_fault_is_fixed_in_its_source() {
    let folder =
        tree([("a.yaml", &*with_period("5m")), ("kustomization.yaml", "resources: [a.yaml]")]);
    cli("check -k . --fix").current_dir(&folder).ok();
    assert_eq!(std::fs::read_to_string(folder.path().join("a.yaml")).unwrap(), with_period("300"));
}

#[test]
fn two_names_that_print_alike_each_get_their_own_fix() {
    let folder = tempfile::tempdir().unwrap();
    let files = [(b"\xfe.yaml", "5m", "300"), (b"\xff.yaml", "1h", "3600")]
        .map(|(name, old, new)| (folder.path().join(OsStr::from_bytes(name)), old, new));
    files.iter().for_each(|(path, old, _)| std::fs::write(path, with_period(old)).unwrap());
    cli("check --fix --each").args(files.iter().map(|(path, ..)| path)).ok();
    for (path, _, new) in files {
        assert_eq!(std::fs::read_to_string(path).unwrap(), with_period(new));
    }
}

#[test]
fn a_hard_link_is_left_alone_and_the_report_says_which_files_changed() {
    let folder = tree(["a.yaml", "b.yaml", "c.yaml"].map(|name| (name, with_period("5m"))));
    let script = "ln b.yaml backup; bootc-config check --fix --each ?.yaml -o json";
    let report = shell(script).current_dir(&folder).run().exits(2).says("hard link").json();
    let fixed: Vec<_> = report["fixed"].as_array().unwrap().iter().map(|it| &it["file"]).collect();
    assert_eq!(fixed, ["a.yaml", "c.yaml"]);
    assert_eq!(described(&report), ["b.yaml:7 wrong-type", "io"]);
    shell("test b.yaml -ef backup && grep -l 300 *")
        .current_dir(&folder)
        .ok()
        .says("a.yaml\nc.yaml\n");
}

#[cfg(target_os = "linux")]
#[test]
fn an_acl_is_kept_and_none_is_gained() {
    use rustix::fs::{XattrFlags, getxattr, setxattr};
    // Linux's form of user::rw-, user:4242:r--, group::---, mask::r--, other::---.
    let entry = |(tag, rights, id): (u16, u16, u32)| {
        [&tag.to_le_bytes()[..], &rights.to_le_bytes(), &id.to_le_bytes()].concat()
    };
    let entries =
        [(1, 6, !0), (2, 4, 4242), (4, 0, !0), (16, 4, !0), (32, 0, !0)].map(entry).concat();
    let acl = [&2_u32.to_le_bytes()[..], &entries].concat();
    let folder = tree(["with/a.yaml", "without/a.yaml"].map(|name| (name, with_period("5m"))));
    let path = |name: &str| folder.path().join(name);
    setxattr(path("with/a.yaml"), "system.posix_acl_access", &acl, XattrFlags::empty()).unwrap();
    setxattr(path("without"), "system.posix_acl_default", &acl, XattrFlags::empty()).unwrap();
    cli("check --fix --each with without").current_dir(&folder).ok();
    let read = |name: &str| {
        let mut value = vec![0; acl.len()];
        getxattr(path(name), "system.posix_acl_access", &mut value[..]).ok().map(|_| value)
    };
    assert_eq!([read("with/a.yaml"), read("without/a.yaml")], [Some(acl.clone()), None]);
}

#[rstest]
fn git_applies_the_diff(
    #[values(0, 1, 2, 4)] way: u8,
    #[values("\"$PWD\"", "link.yaml", "../work")] path: &str,
) {
    let text = |period| {
        saved(
            &format!(
                "# \u{e9}\napiVersion: node.bootc.dev/v1alpha1\nkind: BootcOperatorConfig\nspec: {{daemon: {{statusPollPeriodSeconds: {period}}}}}\nmetadata: {{name: a}}"
            ),
            way,
        )
    };
    let folder = tree([("work/a \"\u{e9}.yaml", text("5m"))]);
    let script = format!(
        "git init -q; cd work; ln -s a* link.yaml; bootc-config check --fix --diff {path} > ../patch || git apply ../patch"
    );
    shell(&script).current_dir(&folder).ok();
    assert_eq!(std::fs::read(folder.path().join("work/link.yaml")).unwrap(), text("300"));
}

/// A word as it is typed, and as it must be after the fixes.
type Word = (&'static str, &'static str);

fn render(json: bool, [section, key, period, switch]: [&str; 4], note: &str) -> String {
    match json {
        true => format!(
            "{{\"apiVersion\":\"node.bootc.dev/v1alpha1\",\"kind\":\"BootcOperatorConfig\",\n\"metadata\":{{\"name\":\"a\",\"annotations\":{{\"a\":\"{note}\"}}}},\
             \"spec\":{{\"{section}\":{{\"{key}\":{period}}},\"controller\":{{\"allowInsecureRegistry\":{switch}}}}}}}"
        ),
        false => format!(
            "# {note}\n{HEAD}spec:\n  {section}:  # {note}\n    '{key}':   {period} # 5m\n  controller: {{allowInsecureRegistry: {switch}}}\n"
        ),
    }
}

fn saved(text: &str, way: u8) -> Vec<u8> {
    let marked = format!("\u{feff}{text}");
    match way {
        0 => text.into(),
        1 => marked.replace('\n', "\r\n").into(),
        2 => marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        3 => marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        _ => {
            text.chars().map(|c| c as u32).map(|code| u8::try_from(code).unwrap_or(0xff)).collect()
        }
    }
}

const SECTIONS: &[Word] = &[("daemon", "daemon"), ("deamon", "daemon"), ("Daemon", "daemon")];
const POLL: &str = "statusPollPeriodSeconds";
const KEYS: &[Word] =
    &[(POLL, POLL), ("statusPollPeriodSecond", POLL), ("status_poll_period_seconds", POLL)];
const PERIODS: &[Word] = &[
    ("60", "60"),
    ("\"5m\"", "300"),
    ("\"300\"", "300"),
    ("\"1.2096e+06\"", "1209600"),
    ("0", "0"),
    ("\"soon\"", "\"soon\""),
];
const SWITCHES: &[Word] = &[("false", "false"), ("\"false\"", "false"), ("\"true\"", "\"true\"")];

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn a_fix_changes_only_what_it_reported_and_a_second_run_nothing(
        words in [select(SECTIONS), select(KEYS), select(PERIODS), select(SWITCHES)],
        note in "[a\u{e9}\u{1f600} ]{0,6}",
        json: bool,
        way in 0..5_u8,
    ) {
        let [before, expected] = [words.map(|word| word.0), words.map(|word| word.1)].map(|words| saved(&render(json, words, &note), way));
        let (after, report) = fix(&before);
        prop_assert_eq!(&after, &expected);
        prop_assert_eq!(report["fixed"].as_array().unwrap().len(), words.iter().filter(|(typed, fixed)| typed != fixed).count());
        let (again, second) = fix(&after);
        prop_assert_eq!((again, &second["fixed"], &second["diagnostics"]), (after, &serde_json::json!([]), &report["diagnostics"]));
    }
}

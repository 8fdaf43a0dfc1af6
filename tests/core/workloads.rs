//! The command line in a workload's manifest.

use bootc_config::internal::flags::CommandLine;
use bootc_config::internal::resource::{COMPONENT_LABEL, CONTROLLER, NAME_LABEL};
use bootc_config::{Code, Diagnostic, PolicySettings};
use rstest::rstest;
use serde_json::{Value, json};

fn words(text: &str) -> Vec<String> {
    text.split_whitespace().map(Into::into).collect()
}

fn command(text: &str) -> CommandLine {
    CommandLine { component: CONTROLLER, words: words(text) }
}

#[rstest]
#[case::by_exec([("manager", "manager"), ("a", "bootc-config exec controller -- a")])]
#[case::by_its_name([("a", "/manager"), ("manager", "a")])]
#[case::by_its_program([("a", "proxy"), ("b", "/bin/manager")])]
fn the_operators_container_is_told_from_a_sidecar(#[case] containers: [(&str, &str); 2]) {
    let containers = containers.map(|(name, text)| (name, words(text))).into();
    assert_eq!(CommandLine::among(CONTROLLER, containers).unwrap().0, 1);
}

#[rstest]
#[case::exec("bootc-config exec controller -- manager", true, 4)]
#[case::exec_and_a_wrapper("bootc-config exec controller -- tini -- manager", true, 6)]
#[case::a_wrapper("tini -- manager", false, 2)]
#[case::another_programs_exec("chamber exec secrets -- manager", false, 4)]
#[case::a_wrapper_that_names_the_component("run controller -- manager", false, 3)]
#[case::dashes_after_the_program("manager -- manager", false, 0)]
#[case::dashes_after_another_program("other -- a", false, 0)]
fn wrappers(#[case] text: &str, #[case] has_exec: bool, #[case] start: usize) {
    assert_eq!((command(text).has_exec(), command(text).program_start()), (has_exec, start));
}

#[test]
fn variables_expand_as_under_the_kubelet() {
    let mut command = command("$(A) $$(A) $$$(A) $(B) $(C) $A $(A");
    command.expand(&[("A", Some("a")), ("B", Some("$(A)b")), ("C", None)]);
    assert_eq!(command.words, words("a $(A) $a ab $(C) $A $(A"));
}

/// The diagnostics of a workload whose word N stands on line N + 1.
fn check_workload(kind: &str, text: &str, settings: Value) -> Vec<Diagnostic> {
    let labels = json!({NAME_LABEL.0: NAME_LABEL.1, COMPONENT_LABEL: "controller"});
    let containers = json!([{"name": "manager", "command": text.split('|').collect::<Vec<_>>()}]);
    let template = json!({"metadata": {"labels": labels}, "spec": {"containers": containers}});
    let object = json!({"apiVersion": "apps/v1", "kind": kind, "metadata": {"name": "a"}, "spec": {"template": template}});
    let settings = PolicySettings::from_json(settings.to_string().as_bytes()).unwrap();
    bootc_config::check(&object.to_string().replace(",\"--", ",\n\"--"), &settings).diagnostics
}

#[rstest]
#[case::a_name_in_a_variable("manager|--a|--b|--$(A)", Some(4))]
#[case::after_a_plain_value("manager|--tag-resolution-interval=5m|--a|--$(A)", Some(4))]
#[case::before_a_plain_value("manager|--$(A)|--tag-resolution-interval=5m", None)]
#[case::the_value_of_another_flag("manager|--a=$(A)", None)]
fn a_variable_that_may_hide_a_limited_flag_is_pointed_at(
    #[case] text: &str,
    #[case] line: Option<usize>,
) {
    let limits = json!({"tagResolutionPeriodSeconds": {"min": 60}});
    let found = check_workload("Deployment", text, limits);
    let found: Vec<_> = found.iter().map(|it| (it.code, crate::place(it).0)).collect();
    assert_eq!(found, Vec::from_iter(line.map(|line| (Code::NotRendered, line))));
}

#[rstest]
#[case::denied("deny", &["spec.controller.allowInsecureRegistry"])]
#[case::no_limit("warn", &[])]
fn only_a_limit_makes_a_variable_matter(#[case] setting: &str, #[case] paths: &[&str]) {
    let found =
        check_workload("Deployment", "manager|--$(A)", json!({"insecureRegistry": setting}));
    assert_eq!(found.iter().map(|it| &it.path).collect::<Vec<_>>(), paths);
}

#[rstest]
#[case::a_switch("Deployment", "--allow-insecure-registry", Some("remove the flag"))]
#[case::a_kind_that_the_operator_never_uses("StatefulSet", "--allow-insecure-registry", None)]
fn a_denied_flag(#[case] kind: &str, #[case] flag: &str, #[case] help: Option<&str>) {
    let found =
        check_workload(kind, &format!("manager|{flag}"), json!({"insecureRegistry": "deny"}));
    assert_eq!(found.first().and_then(|it| it.help.as_deref()), help);
}

#[test]
fn a_flood_of_bad_flags_is_cut_short() {
    let flags = command(&"--tag-resolution-interval=a ".repeat(5000)).flags();
    assert!((1..5000).contains(&flags.invalid.len()), "{}", flags.invalid.len());
}

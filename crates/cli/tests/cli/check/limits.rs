//! Where the limits come from, and the flags and defaults that they bind.

use bootc_config_testkit::{Run, root, shell};
use rstest::rstest;
use serde_json::json;

use super::{daemon, described, found};
use crate::{cli, tree, with_period};

const LIMITS: (&str, &str) = ("limits.yaml", "statusPollPeriodSeconds: {min: 30, max: 120}");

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

#[rstest]
#[case::the_last_value_counts(daemon("--bootc-poll-interval=1s, -bootc-poll-interval, 1m"), &[])]
#[case::too_short(daemon("--bootc-poll-interval, 1s"), &["m/w.yaml:11 out-of-range"])]
#[case::in_a_list(format!("apiVersion: v1\nkind: List\nitems:\n- {}", daemon("--bootc-poll-interval=1s").replace('\n', "\n  ")), &["m/w.yaml:14 out-of-range"])]
#[case::a_sidecar(daemon("--bootc-poll-interval=1m") + "      - {name: proxy, args: [--bootc-poll-interval=1s]}\n", &[])]
#[case::a_variable(daemon("--bootc-poll-interval, '${POLL}'"), &["m/w.yaml:11 not-rendered?"])]
#[case::a_variables_default(daemon("'--bootc-poll-interval=${POLL:=1s}'"), &["m/w.yaml:11 out-of-range", "m/w.yaml:11 not-rendered?"])]
#[case::a_value_from_the_environment(daemon("--bootc-poll-interval=$(POLL)"), &["m/w.yaml:11 not-rendered?"])]
#[case::a_kind_in_the_wrong_case(daemon("--bootc-poll-interval=1s").replace("DaemonSet", "daemonset"), &["m/w.yaml:11 out-of-range"])]
#[case::no_flag_so_the_default(daemon("--verbose"), &["out-of-range"])]
#[case::someone_elses(daemon("--bootc-poll-interval=1m").replace("name: bootc-operator,", "name: web,"), &["out-of-range"])]
fn a_limit_binds_the_operators_own_flags(#[case] text: String, #[case] expected: &[&str]) {
    assert_eq!(found(&[LIMITS, ("m/w.yaml", &text)], "m --settings limits.yaml"), expected);
}

#[rstest]
#[case::the_hooks_files("m/a.yaml", "a: 1".into(), "--only-ours m/a.yaml", &[])]
#[case::a_template("m/a.yaml", with_period("{{ .Values.poll }}"), "m", &["m/a.yaml:7 not-rendered?", "not-rendered?"])]
#[case::a_base_elsewhere("m/kustomization.yaml", "resources: [../base]".into(), "m", &["not-rendered?"])]
#[case::no_document("m/a.yaml", String::new(), "m", &["no-input?"])]
#[case::an_unreadable_file("m/a.yaml", "a: 1".into(), "m gone.yaml", &["io"])]
fn no_default_is_a_fault_of_part_of_a_cluster(
    #[case] name: &str,
    #[case] text: String,
    #[case] args: &str,
    #[case] expected: &[&str],
) {
    assert_eq!(
        found(&[LIMITS, (name, &text)], &format!("{args} --settings limits.yaml")),
        expected
    );
}

const RELEASE: &str = "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nspec:\n  ";
const APPLICATION: &str = "apiVersion: argoproj.io/v1alpha1\nkind: Application\nspec:\n  ";
const VALUES: &str = "{settings: {statusPollPeriodSeconds: {min: 61}}}";
const BREACH: &[&str] = &["a.yaml:7 out-of-range"];

#[rstest]
#[case::a_chart(RELEASE, "chart: {spec: {chart: bootc-config}}\n  values: VALUES", BREACH)]
#[case::a_reference(
    RELEASE,
    "chartRef: {kind: OCIRepository, name: guard}\n  values: VALUES",
    BREACH
)]
#[case::a_parent_chart(
    RELEASE,
    "chart: {spec: {chart: site}}\n  values: {bootc-config: VALUES, other: 1}",
    BREACH
)]
#[case::values_elsewhere(RELEASE, "chartRef: {name: bootc-config}\n  valuesFrom: [{name: a}]", &["z.yaml:5 not-rendered?"])]
#[case::a_bound_with_no_value(RELEASE, "chartRef: {name: bootc-config}\n  values: {settings: {statusPollPeriodSeconds: {min: }}}", &["z.yaml:5 empty-value?"])]
#[case::an_object(
    APPLICATION,
    "source: {chart: bootc-config, helm: {valuesObject: VALUES}}",
    BREACH
)]
#[case::a_string(
    APPLICATION,
    "sources: [{chart: web}, {chart: bootc-config, helm: {values: 'VALUES'}}]",
    BREACH
)]
#[case::an_address(
    APPLICATION,
    "source: {repoURL: 'oci://example.com/bootc-config', path: ., helm: {valuesObject: VALUES}}",
    BREACH
)]
#[case::a_parameter(APPLICATION, "source: {chart: bootc-config, helm: {valuesObject: VALUES, parameters: [{name: settings.statusPollPeriodSeconds.min, value: '60'}]}}", &[])]
#[case::files_elsewhere(APPLICATION, "source: {chart: bootc-config, helm: {valueFiles: [a.yaml]}}", &["z.yaml:4 not-rendered?"])]
fn a_release_of_our_chart_supplies_the_limits(
    #[case] head: &str,
    #[case] spec: &str,
    #[case] expected: &[&str],
) {
    let files = [
        ("a.yaml", &*with_period("60")),
        ("z.yaml", &format!("{head}{}\n", spec.replace("VALUES", VALUES))),
    ];
    assert_eq!(found(&files, "."), expected);
    assert_eq!(found(&files, "a.yaml --settings z.yaml"), expected);
}

#[rstest]
#[case::a_typo(RELEASE, "chartRef: {name: bootc-config}\n  values: {setings: {}}", &["z.yaml:5 unknown-field"])]
#[case::a_typo_in_a_string(APPLICATION, "source:\n    chart: bootc-config\n    helm:\n      values: |\n        settings:\n          requiredNmae: a", &["z.yaml:9 unknown-field"])]
#[case::another_chart(RELEASE, "chart: {spec: {chart: bootc-operator}}\n  values: {settings: {requiredName: a}}", &[])]
#[case::the_users_own_chart(RELEASE, "chart: {spec: {chart: ./charts/bootc-config}}\n  values: {poll: 60}", &[])]
#[case::the_operators_flags(RELEASE, "chartRef: {name: bootc-operator}\n  values: {args: [--allow-insecure-registry]}", &["z.yaml:5 not-rendered?"])]
#[case::someone_elses_flags(RELEASE, "chartRef: {name: web}\n  values: {args: [--allow-insecure-registry]}", &[])]
#[case::a_configuration_as_a_value(APPLICATION, "source: {chart: raw, helm: {valuesObject: {a: {apiVersion: node.bootc.dev/v1alpha1, kind: BootcOperatorConfig, spec: {}}}}}", &["z.yaml:4 not-rendered?"])]
#[case::a_plain_folder(APPLICATION, "source: {path: apps/bootc-config}", &[])]
fn only_our_charts_values_are_judged(
    #[case] head: &str,
    #[case] spec: &str,
    #[case] expected: &[&str],
) {
    assert_eq!(
        found(&[("a.yaml", &with_period("60")), ("z.yaml", &format!("{head}{spec}\n"))], "."),
        expected
    );
}

#[rstest]
#[case::the_workloads_flag("--bootc-poll-interval=1m30s", "", json!({"value": 90, "source": "flag"}))]
#[case::a_given_flag_wins("--bootc-poll-interval=$(POLL)", "--bootc-poll-interval=1500ms", json!({"value": 1.5, "source": "flag"}))]
#[case::no_flag_of_ours("--verbose", "", json!({"value": 60, "source": "resource"}))]
fn resolve_takes_flags_from_the_workloads_in_its_file(
    #[case] args: &str,
    #[case] given: &str,
    #[case] expected: serde_json::Value,
) {
    let text = format!("{}---\n{}", daemon(args), with_period("60"));
    let settings =
        cli(&format!("resolve -o json -f - -- {given}")).feed(text).exits(0).json()["settings"]
            .take();
    assert_eq!(settings["daemon.statusPollPeriodSeconds"], expected);
    assert_eq!(settings["controller.tagResolutionPeriodSeconds"]["source"], "default");
}

#[rstest]
#[case::a_bad_flag(daemon("--bootc-poll-interval=60"), "<input>:11 invalid-flag")]
#[case::a_variable(daemon("--bootc-poll-interval=$(POLL)"), "<input>:3 not-rendered")]
#[case::two_that_differ(daemon("--bootc-poll-interval=1m") + "---\n" + &daemon(""), "<input>:15 workloads")]
fn resolve_guesses_no_flag(#[case] text: String, #[case] expected: &str) {
    let result = cli("resolve -o json -f -").feed(text).exits(1).json();
    assert_eq!((described(&result), &result["settings"]), (vec![expected.into()], &json!({})));
}

#[test]
fn resolve_gives_up_on_a_pipe_that_stalls() {
    let folder = tempfile::tempdir().unwrap();
    let script = "mkfifo pipe; timeout 60 bootc-config resolve --file pipe --timeout 10ms";
    shell(script).current_dir(&folder).run().exits(2).says("timed-out");
}

#[test]
fn settings_that_a_failed_export_left_empty_are_warned_of() {
    assert_eq!(
        found(&[("a.yaml", &with_period("60")), ("s", "")], "a.yaml --settings s"),
        ["s:1 no-input?"]
    );
}

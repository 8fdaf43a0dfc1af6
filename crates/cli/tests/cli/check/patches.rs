//! kustomize's patches, wherever they are written.

use bootc_config_testkit::Run;
use rstest::rstest;

use super::{daemon, found};
use crate::{HEAD, cli, with_period};

const OPERATIONS: &str =
    "- op: replace\n  path: /spec/daemon/statusPollPeriodSeconds\n  value: 0\n";

#[rstest]
#[case::a_merge_patch("patchesStrategicMerge: [p.yaml]".into(), with_period("0"), "edge/p.yaml:7")]
#[case::operations("patches: [{path: p.yaml, target: {kind: BootcOperatorConfig}}]".into(), OPERATIONS.into(), "edge/p.yaml:3")]
#[case::inline_operations(format!("patches:\n- target: {{kind: BootcOperatorConfig}}\n  patch: |-\n    {}", OPERATIONS.replace('\n', "\n    ")), String::new(), "edge/kustomization.yaml:7")]
#[case::an_inline_merge_patch(format!("patches:\n- patch: |\n    {}", with_period("0").replace('\n', "\n    ")), String::new(), "edge/kustomization.yaml:10")]
#[case::a_pattern("patches: [{path: p.yaml, target: {kind: 'Bootc.*', name: c.*}}]".into(), OPERATIONS.into(), "edge/p.yaml:3")]
#[case::no_target("patches: [{path: p.yaml, target: {}}]".into(), OPERATIONS.into(), "edge/p.yaml:3")]
#[case::a_name_alone("patches: [{path: p.yaml, target: {name: cluster}}]".into(), OPERATIONS.into(), "edge/p.yaml:3")]
#[case::double_quotes(format!("patches:\n- target: {{kind: BootcOperatorConfig}}\n  patch: {OPERATIONS:?}"), String::new(), "edge/kustomization.yaml:4")]
#[case::folded_text("patches:\n- target: {group: node.bootc.dev}\n  patch: >-\n    - {op: add, path: /spec/daemon/statusPollPeriodSeconds,\n    value: 0}".into(), String::new(), "edge/kustomization.yaml:6")]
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

const APPLICATION: &str = "apiVersion: argoproj.io/v1alpha1\nkind: Application\nspec:\n  sources:\n  - kustomize:\n      patches:\n      - ";
const RELEASE: &str = "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nspec:\n  postRenderers:\n  - kustomize:\n      patches:\n      - ";
const FLUX: &str = "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nspec:\n  path: a\n  prune: true\n  patches:\n  - ";
const POLL: &str = "/spec/daemon/statusPollPeriodSeconds";
const ARGS: &str = "/spec/template/spec/containers/0/args/-";

#[rstest]
#[case::our_kind("kind: BootcOperatorConfig", POLL, "5m", Some("wrong-type"))]
#[case::a_variable("kind: BootcOperatorConfig", POLL, "\"${POLL}\"", Some("not-rendered?"))]
#[case::no_value("kind: BootcOperatorConfig", POLL, "", Some("empty-value?"))]
#[case::a_neighbour_in_our_group("group: node.bootc.dev", "/spec/image", "a", None)]
#[case::another_kind("kind: BootcNodePool", POLL, "5m", None)]
#[case::someone_elses_controller("name: argocd", "/spec/controller/replicas", "2", None)]
#[case::our_daemon(
    "name: bootc-operator-daemon",
    ARGS,
    "--bootc-poll-interval=60",
    Some("invalid-flag")
)]
#[case::any_daemon("kind: DaemonSet", ARGS, "--bootc-poll-interval=60", Some("invalid-flag?"))]
#[case::another_workload("name: web", ARGS, "--tag-resolution-interval=60", None)]
#[case::a_releases_limits(
    "kind: HelmRelease, name: bootc-config",
    "/spec/values/settings/statusPollPeriodSeconds/min",
    "5",
    Some("not-rendered?")
)]
fn a_patch_within_another_object_counts_if_it_is_ours(
    #[case] target: &str,
    #[case] path: &str,
    #[case] value: &str,
    #[case] code: Option<&str>,
    #[values(APPLICATION, RELEASE, FLUX)] holder: &str,
) {
    let text = format!(
        "{holder}{{target: {{{target}}}, patch: '[{{op: add, path: {path}, value: {value} }}]'}}\n"
    );
    for args in [".", "a.yaml"] {
        assert_eq!(
            found(&[("a.yaml", &text)], args),
            Vec::from_iter(code.map(|code| format!("a.yaml:7 {code}")))
        );
    }
}

#[rstest]
fn a_flag_that_an_overlay_adds_is_blamed_there(
    #[values("site", "-k site/edge")] args: &str,
    #[values(true, false)] is_merged: bool,
) {
    let patch = match is_merged {
        true => daemon("--bootc-poll-interval=1s").replace("labels:", "annotations:"),
        false => format!(
            "{}- {{op: add, path: {ARGS}, value: --bootc-poll-interval}}\n- {{op: add, path: {ARGS}, value: 1s}}",
            "\n".repeat(10)
        ),
    };
    let files = [
        ("limits.yaml", "statusPollPeriodSeconds: {min: 30}"),
        ("site/base/w.yaml", &daemon("--verbose")),
        ("site/base/kustomization.yaml", "resources: [w.yaml]"),
        (
            "site/edge/kustomization.yaml",
            "resources: [../base]\npatches: [{path: p.yaml, target: {name: bootc-operator-daemon}}]",
        ),
        ("site/edge/p.yaml", &patch),
    ];
    assert_eq!(
        found(&files, &format!("{args} --settings limits.yaml")),
        ["site/edge/p.yaml:11 out-of-range"]
    );
}

#[rstest]
#[case::no_ending("config")]
#[case::a_hidden_folder(".site/config.yaml")]
fn a_resource_that_a_walk_passes_over_counts_once_it_is_listed(#[case] name: &str) {
    let files =
        [("kustomization.yaml", &*format!("resources: [{name}]")), (name, &with_period("0"))];
    assert_eq!(found(&files, "."), [format!("{name}:7 out-of-range")]);
    assert_eq!(found(&files, "--exclude config* ."), [""; 0]);
}

#[test]
fn a_replacement_and_operations_that_nothing_lists_are_not_passed_over() {
    let replacement = "replacements:\n- targets:\n  - select: {kind: BootcOperatorConfig}\n    fieldPaths: [spec.daemon.statusPollPeriodSeconds]\n";
    assert_eq!(
        found(&[("kustomization.yaml", replacement), ("p.yaml", OPERATIONS)], "."),
        ["kustomization.yaml:4 not-rendered?", "p.yaml:3 out-of-range"]
    );
}

#[test]
fn a_value_that_is_missing_before_rendering_is_warned_of() {
    let files = [("kustomization.yaml", "resources: [a.yaml]"), ("a.yaml", &with_period(""))];
    assert_eq!(found(&files, "-k ."), ["a.yaml:7 empty-value?"]);
}

#[test]
fn the_file_of_a_transformer_is_not_passed_over() {
    let transformer = "kind: PatchTransformer\npath: p.txt\ntarget: {kind: BootcOperatorConfig}\n";
    assert_eq!(
        found(&[("t.yaml", transformer), ("p.txt", OPERATIONS)], "."),
        ["t.yaml:2 not-rendered?"]
    );
}

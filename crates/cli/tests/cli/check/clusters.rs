//! `.bootc-config.yaml`, and the options of `-k`.

use bootc_config_testkit::{Run, docs, shell};
use rstest::rstest;
use serde_json::json;

use super::{described, found};
use crate::{cli, tree, with_period};

const NAME: &str = "repo/.bootc-config.yaml";

#[test]
fn the_manuals_clusters_get_one_verdict_each() {
    let folder = tree([
        (NAME, &*docs::block("check.md", "Check several clusters", "yaml")),
        ("repo/base/a.yaml", &with_period("5")),
        ("repo/base/kustomization.yaml", "resources: [a.yaml]"),
        ("repo/clusters/lab/kustomization.yaml", "resources: [../../base]"),
        ("repo/clusters/prod/kustomization.yaml", "resources: [../../base/a.yaml]"),
        ("repo/clusters/prod/values.yaml", "settings: {statusPollPeriodSeconds: {min: 30}}"),
        ("repo/old/a.yaml", &with_period("0")),
    ]);
    let run =
        |format: &str| cli(&format!("check repo -o {format}")).current_dir(&folder).run().exits(1);
    run("text").says("repo/clusters/lab: valid (0 errors, 0 warnings)\nrepo/clusters/prod: invalid (1 error, 0 warnings)\n");
    let report = run("json").json();
    assert_eq!(
        described(&report),
        ["repo/base/a.yaml:7 out-of-range", "repo/old/a.yaml:4 unused?"]
    );
    assert_eq!(
        report["clusters"][1],
        json!({"path": "repo/clusters/prod", "valid": false, "errors": 1, "warnings": 0})
    );
}

#[test]
fn a_clusters_own_options_add_to_those_of_the_command() {
    let files = [
        (NAME, "clusters: [{path: a, settings: min.yaml}, {path: b, requireConfig: true}]"),
        ("repo/a/a.yaml", &with_period("5")),
        ("repo/b/a.yaml", "a: 1"),
        ("repo/min.yaml", "statusPollPeriodSeconds: {min: 30}"),
        ("name.yaml", "requiredName: main"),
    ];
    assert_eq!(
        found(&files, "repo --settings name.yaml"),
        ["repo/a/a.yaml:4 required-name", "repo/a/a.yaml:7 out-of-range", "required"]
    );
}

#[rstest]
#[case::an_unknown_key("clusters: [{path: a, setings: a}]", "write settings")]
#[case::an_unknown_top_level_key("cluster: []", "write clusters")]
#[case::an_unknown_option(
    "clusters: [{path: a, kustomize: {helm: true}}]",
    "clusters[0].kustomize.helm"
)]
#[case::a_wrong_choice(
    "clusters: [{path: a, kustomize: {loadRestrictor: none}}]",
    "LoadRestrictionsNone"
)]
#[case::a_quoted_switch("clusters: [{path: a, requireConfig: 'true'}]", "without quotes")]
#[case::no_path("clusters: [{kustomize: true}]", "clusters[0].path")]
#[case::a_bare_path("clusters: [a]", "expected an object")]
#[case::no_cluster("clusters: []", "lists no cluster")]
#[case::a_missing_path("clusters: [{path: gone}]", "no file or folder \"gone\"")]
#[case::missing_settings("clusters: [{path: a, settings: gone.yaml}]", "no file \"gone.yaml\"")]
#[case::settings_with_no_value("clusters: [{path: a, settings: }]", "has no value")]
fn a_mistake_in_the_list_is_named(#[case] text: &str, #[case] cause: &str) {
    let folder = tree([(NAME, text), ("repo/a/a.yaml", &with_period("60"))]);
    cli("check repo").current_dir(&folder).run().exits(2).says(cause).says(".bootc-config.yaml:1:");
}

#[test]
fn a_glob_after_k_warns_of_the_folders_that_it_did_not_render() {
    let files = ["a/kustomization.yaml", "b/kustomization.yaml"]
        .map(|name| (name, "configMapGenerator: [{name: a}]"));
    assert_eq!(found(&files, "-k a b"), ["b/kustomization.yaml:1 not-rendered?"]);
    assert_eq!(found(&files, "-k a -k b"), [""; 0]);
}

#[test]
fn helm_runs_only_when_it_is_enabled() {
    let files = [
        ("kustomization.yaml", "helmCharts: [{name: site}]"),
        ("charts/site/Chart.yaml", "{apiVersion: v2, name: site, version: 1.0.0}"),
        ("charts/site/values.yaml", "poll: 0"),
        ("charts/site/templates/a.yaml", &with_period("{{ .Values.poll }}")),
    ];
    // kubectl's kustomize asks for the version with a flag that Helm 4 no longer has.
    let helm = "#!/bin/sh\n[ $1 = version ] && echo v3.0.0 || PATH=${PATH#*:} exec helm \"$@\"";
    let folder = tree(files.into_iter().chain([("bin/helm", helm)]));
    let run = |flag: &str| {
        let script = format!(
            "chmod +x bin/helm; PATH=$PWD/bin:$PATH bootc-config check -o json -k . {flag}"
        );
        described(&shell(&script).current_dir(&folder).run().json())
    };
    assert_eq!([run(""), run("--enable-helm")], [["io"], ["<kustomize .>:7 out-of-range"]]);
}

#[test]
fn a_listed_cluster_may_lie_behind_a_link() {
    let folder = tree([(NAME, "clusters: [{path: lab}]"), (".lab/a.yaml", &with_period("60"))]);
    let script = "ln -s ../.lab repo/lab; bootc-config check repo --deny-warnings; bootc-config check .lab --require-config";
    shell(script).current_dir(&folder).ok().says("in repo/lab/a.yaml");
}

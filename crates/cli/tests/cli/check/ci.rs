//! The formats for CI.

use bootc_config_testkit::Run;
use rstest::rstest;
use serde_json::json;

use crate::{cli, tree, with_period};

#[test]
fn sarif_has_the_rule_the_place_and_the_fix() {
    let folder = tree([("a b/c.yaml", with_period("5m"))]);
    let log = cli("check . -o sarif").current_dir(&folder).run().exits(1).json();
    let (run, region) = (
        &log["runs"][0],
        json!({"startLine": 7, "startColumn": 30, "endLine": 7, "endColumn": 32}),
    );
    assert_eq!(
        [&log["version"], &run["tool"]["driver"]["rules"][0]["id"], &run["results"][0]["ruleId"]],
        ["2.1.0", "wrong-type", "wrong-type"]
    );
    let file = json!({"uri": "a%20b/c.yaml"});
    assert_eq!(
        run["results"][0]["locations"],
        json!([{"physicalLocation": {"artifactLocation": file, "region": region}}])
    );
    let change = json!({"artifactLocation": file, "replacements": [{"deletedRegion": region, "insertedContent": {"text": "300"}}]});
    assert_eq!(run["results"][0]["fixes"][0]["artifactChanges"], json!([change]));
}

#[rstest]
#[case::no_configuration("apps --require-config", "apps/pod.yaml")]
#[case::a_missing_file("gone.yaml", "gone.yaml")]
#[case::a_failed_render("-k apps", "apps/pod.yaml")]
#[case::rendered_text("-k site", "site/kustomization.yaml")]
fn every_sarif_result_has_a_location(#[case] args: &str, #[case] file: &str) {
    let folder = tree([
        ("apps/pod.yaml", "apiVersion: v1\nkind: Pod\n"),
        ("site/kustomization.yaml", "resources: [a.yaml]\nnamePrefix: A-"),
        ("site/a.yaml", &with_period("1")),
    ]);
    let log = cli(&format!("check -o sarif {args}")).current_dir(&folder).run().json();
    assert_eq!(
        log["runs"][0]["results"][0]["locations"][0]["physicalLocation"]["artifactLocation"]["uri"],
        file
    );
}

#[rstest]
fn paths_start_at_the_root_of_the_checkout(
    #[values(".", "../site/a.yaml", "absolute")] path: &str,
    #[values(true, false)] is_github: bool,
) {
    let marker = if is_github { "README" } else { ".git/HEAD" };
    let folder = tree([("infra/site/a.yaml", &*with_period("0")), (marker, "")]);
    let site = folder.path().join("infra/site");
    let run = |format: &str| {
        let mut command = cli(&format!("check -o {format}"));
        command
            .arg(if path == "absolute" { site.clone() } else { path.into() })
            .current_dir(&site)
            .env_remove("GITHUB_WORKSPACE");
        command.envs(is_github.then_some(("GITHUB_WORKSPACE", folder.path()))).run().exits(1)
    };
    run("github").says("::error file=infra/site/a.yaml,line=7");
    run("sarif").says("\"uri\": \"infra/site/a.yaml\"");
}

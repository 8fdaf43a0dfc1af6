//! Each limit, with the process held to a cap on memory and on processor time.

use bootc_config_testkit::{Output, Run, shell};

use crate::{HEAD, with_period};

const POD: &str = "apiVersion: v1\nkind: Pod\nmetadata: {name: a, labels: {app: web}}\nspec:\n  containers:\n  - name: web\n    args: [a, b, c]\n";

fn capped(mib: usize, input: &str) -> Output {
    shell(&format!("ulimit -d {} -t 60; exec bootc-config check - -o json", mib << 10)).feed(input)
}

fn filled(unit: &str, megabytes: usize) -> String {
    unit.repeat(megabytes * 1_000_000 / unit.len())
}

#[test]
fn fifty_megabytes_of_other_kinds_fit_in_300_mib_however_they_are_packed() {
    let item = format!("- {}\n", POD.trim_end().replace('\n', "\n  "));
    let json = r#"{"apiVersion": "v1", "kind": "Pod", "spec": {"containers": [{"name": "web", "args": ["a", "b"]}]}}"#;
    let ours = r#"{"apiVersion": "node.bootc.dev/v1alpha1", "kind": "BootcOperatorConfig", "metadata": {"name": "cluster"}, "spec": {}}"#;
    for input in [
        filled(&format!("{POD}---\n"), 50) + &with_period("60"),
        format!("apiVersion: v1\nitems:\n{}- {ours}\nkind: List\n", filled(&item, 50)),
        filled(json, 50) + ours,
        format!(
            r#"{{"apiVersion": "v1", "items": [{}{ours}], "kind": "List"}}"#,
            filled(&format!("{json},"), 50)
        ),
    ] {
        assert_eq!(capped(300, &input).exits(0).json()["configs"][0]["name"], "cluster");
    }
}

#[test]
fn an_input_may_have_64_mib_and_endless_input_is_cut_off() {
    let padded = |size: usize| format!("{POD}#{}", "x".repeat(size - POD.len() - 1));
    capped(300, &padded(64 << 20)).exits(0);
    capped(300, &padded((64 << 20) + 1)).exits(1).says("too-large");
    shell("ulimit -d 307200 -t 60; exec bootc-config check /dev/zero")
        .run()
        .exits(1)
        .says("larger than 64 MiB");
}

#[test]
fn many_items_in_a_typed_list_with_many_keys_take_linear_time() {
    let keys: String = (0..500_000).map(|index| format!("k{index}: 1\n")).collect();
    capped(
        600,
        &format!("apiVersion: v1\nkind: PodList\n{keys}items:\n{}", "- {}\n".repeat(500_000)),
    )
    .exits(0);
}

#[test]
fn hostile_shapes_are_refused_within_the_caps() {
    let keys: String = (0..1_000_000).map(|index| format!("  k{index}: 1\n")).collect();
    let merges = format!(
        "{POD}a: &a\n{}b:\n{}---\n",
        &keys[..keys.find("  k900:").unwrap()],
        "- <<: *a\n".repeat(90)
    );
    for (input, cause) in [
        (filled("[", 60), "nested more than 256"),
        (filled("{\"a\":", 60), "nested more than 256"),
        (filled("- ", 60), "nested more than 256"),
        (format!("{POD}a: [{}]", filled("1,", 60)), "more than 2097152 values"),
        (
            format!("{POD}a: &a \"\\n{}\"\nb: [{}]", filled("x", 1), filled("*a,", 10)),
            "aliases expand",
        ),
        (filled(&merges, 60), "aliases expand"),
        (format!("{HEAD}spec:\n{keys}"), "more than can be reported"),
        (filled(&format!("{}---\n", with_period("60")), 60), "more than can be reported"),
    ] {
        capped(600, &input).exits(1).says("too-large").says(cause);
    }
}

#[test]
fn a_hostile_crd_is_refused_within_the_caps() {
    let crd = |before: &str, schema: &str| {
        format!(
            "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\n\
             metadata: {{name: bootcoperatorconfigs.node.bootc.dev}}\n{before}\
             spec:\n  versions:\n  - name: v1alpha1\n    schema:\n      openAPIV3Schema: {schema}\n"
        )
    };
    let many = |unit: &str, times| format!("{{allOf: [{}]}}", unit.repeat(times));
    for input in [
        crd("", &many("{a: 1},", 600_000)),
        crd(&format!("a: &a {}\n", many("{a: 1},", 200_000)), &many("*a,", 2)),
    ] {
        let folder = crate::tree([("crd.yaml", input), ("config.yaml", with_period("60"))]);
        shell("ulimit -d 307200 -t 60; exec bootc-config check config.yaml --crd crd.yaml")
            .current_dir(&folder)
            .run()
            .exits(2)
            .says("too-large");
    }
}

#[test]
fn the_diagnostics_of_a_whole_run_are_capped() {
    let keys: String = (0..1000).map(|index| format!("  k{index}: 1\n")).collect();
    let names: Vec<_> = (0..500).map(|index| format!("{index}.yaml")).collect();
    let folder = crate::tree(names.iter().map(|name| (&**name, format!("{HEAD}spec:\n{keys}"))));
    for arguments in [".", "--each *"] {
        let report =
            shell(&format!("ulimit -d 102400; exec bootc-config check -o json {arguments}"))
                .current_dir(&folder)
                .run()
                .exits(1)
                .json();
        assert_eq!(
            (report["diagnostics"].as_array().unwrap().len(), &report["diagnostics"][1000]["code"]),
            (1001, &"too-large".into())
        );
    }
}

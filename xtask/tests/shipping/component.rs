//! The kustomize component.

use bootc_config_testkit::{Output, Run, docs, root, shell, yaml_documents};
use rstest::rstest;
use serde_json::json;

/// Renders the manual's overlay for a Helm install, after `edit` has had the chart's output.
fn by_helm(values: &str, edit: &str) -> Output {
    let folder = tempfile::tempdir().unwrap();
    let script = docs::block("workloads.md", "With bootc-operator's Helm chart", "sh")
        .replace(
            "OPERATOR-CHART",
            &format!("{} {values}", root().join("tests/operator-chart").display()),
        )
        .replace(
            "kubectl apply -k",
            &format!("sed -i '{edit}' my-overlay/rendered/operator.yaml; kubectl kustomize"),
        );
    shell(&format!("mkdir bootc-config; cp -R \"$0/deploy\" bootc-config\n{script}"))
        .arg(root())
        .current_dir(&folder)
        .run()
}

fn as_json() -> Output {
    let folder = tempfile::tempdir().unwrap();
    let objects = yaml_documents(
        &std::fs::read_to_string(root().join("tests/operator/workloads.yaml")).unwrap(),
    );
    std::fs::write(
        folder.path().join("workloads.yaml"),
        json!({"apiVersion": "v1", "kind": "List", "items": objects}).to_string(),
    )
    .unwrap();
    let script = r#"cp -R "$0/deploy/kustomize" .; sed s,../../deploy/,, "$0/tests/operator/kustomization.yaml" >kustomization.yaml; kubectl kustomize ."#;
    shell(script).arg(root()).current_dir(&folder).run()
}

#[rstest]
#[case::an_overlay_of_0_1_0(shell("kubectl kustomize tests/operator").run(), json!(["--leader-elect"]))]
#[case::a_helm_install(by_helm("", ""), json!(null))]
#[case::quoted_names(by_helm("", r#"s/name: \(manager\|daemon\),/name: "\1",/"#), json!(null))]
#[case::json(as_json(), json!(["--leader-elect"]))]
#[case::a_helm_install_under_another_name(by_helm("--set nameOverride=other", ""), json!(null))]
fn exec_is_put_before_both_workloads_and_their_arguments_are_kept(
    #[case] rendered: Output,
    #[case] controllers_args: serde_json::Value,
) {
    let objects = yaml_documents(&rendered.exits(0).stdout);
    assert!(objects.iter().all(|object| object["kind"] != "ConfigMap"));
    for (kind, component, program, args) in [
        ("Deployment", "controller", "manager", controllers_args),
        ("DaemonSet", "daemon", "daemon", json!(null)),
    ] {
        let pod = &objects.iter().find(|object| object["kind"] == kind).unwrap()["spec"]["template"]
            ["spec"];
        let (init, main) = (&pod["initContainers"][0], &pod["containers"][0]);
        // The image of 0.1.0 knows these two commands, and no other argument.
        assert_eq!(
            init["command"],
            json!(["/usr/local/bin/bootc-config", "install", "/bootc-config"])
        );
        assert_eq!(
            main["command"],
            json!([
                "/bootc-config/bootc-config",
                "exec",
                component,
                "--retries=30",
                "--timeout=2m",
                "--",
                program
            ])
        );
        assert!(
            main["args"] == args
                && init["image"].as_str().unwrap().starts_with("registry.example.com/"),
            "{pod}"
        );
        assert!(
            [&init["volumeMounts"], &main["volumeMounts"], &pod["volumes"]]
                .iter()
                .all(|list| list[0]["name"] == "bootc-config")
        );
    }
}

#[rstest]
fn a_container_with_another_name_stops_the_build(#[values("manager", "daemon")] name: &str) {
    by_helm("", &format!("s/name: {name},/name: {name}-2,/"))
        .exits(1)
        .says("unable to find field")
        .says(&format!("?{name}["));
}

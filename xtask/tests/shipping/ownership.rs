//! The manual's ways to pass an object from one owner to another.

use bootc_config_testkit::{Cluster, Crd, Run, docs, poll, root, shell, yaml_documents};

const ALONE: &str = "--set kubewarden.enabled=false";

#[test]
fn the_crd_is_handed_to_the_operators_chart_with_the_configuration_kept() {
    let (cluster, theirs) = (Cluster::bare(), tempfile::tempdir().unwrap());
    shell(r#"cp -R tests/operator-chart/. "$0"; cp "$1" "$0/templates/crd.yaml""#)
        .arg(theirs.path())
        .arg(Crd::Newer.file())
        .ok();
    cluster.tool("helm", &format!("install bootc-config deploy/chart {ALONE}")).ok();
    cluster.await_crd();
    let stored = cluster.create("a", poll(45));
    cluster
        .tool("helm", "install bootc-operator")
        .arg(theirs.path())
        .run()
        .exits(1)
        .says("invalid ownership metadata");

    let script = docs::block("install.md", "Hand the CRD to bootc-operator", "sh");
    cluster
        .aim(shell(
            &script
                .replace("OPERATOR-CHART", theirs.path().to_str().unwrap())
                .replace("CHART", "deploy/chart"),
        ))
        .ok();
    cluster.tool("helm", "uninstall bootc-config").ok();
    cluster
        .kubectl("get crd bootcoperatorconfigs.node.bootc.dev -o yaml")
        .ok()
        .says("pullSecretNamespaces")
        .says("release-name: bootc-operator");
    cluster.await_crd();
    assert_eq!(cluster.configs()[0]["metadata"]["uid"], stored["metadata"]["uid"]);
}

#[test]
fn the_chart_takes_over_from_the_plain_manifests() {
    let cluster = Cluster::with(Crd::Ours);
    let stored = cluster.create("a", poll(45));
    let values = format!("deploy/chart {ALONE} --set workloads.namespace=fleet");
    cluster
        .tool("helm", &format!("install bootc-config {values}"))
        .run()
        .exits(1)
        .says("invalid ownership metadata");
    cluster
        .aim(shell(
            &docs::block("install.md", "Move from the plain manifests to the chart", "sh")
                .replace("CHART", &values),
        ))
        .ok();
    cluster
        .kubectl("get clusterrolebinding bootc-config-workloads -o yaml")
        .ok()
        .says("namespace: fleet");
    assert_eq!(cluster.configs(), [stored]);
}

#[test]
fn no_gitops_tool_may_prune_the_crd() {
    let crd = yaml_documents(&std::fs::read_to_string(root().join("deploy/install.yaml")).unwrap())
        .remove(0);
    let annotations = &crd["metadata"]["annotations"];
    assert_eq!(
        [
            &annotations["argocd.argoproj.io/sync-options"],
            &annotations["kustomize.toolkit.fluxcd.io/prune"]
        ],
        ["Prune=false,Delete=false", "disabled"]
    );
}

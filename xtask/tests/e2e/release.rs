//! From a registry and a release alone, to a cluster with no fault.

use bootc_config_testkit::{Cluster, PolicyServer, Registry, Run, eventually, tool};
use rstest::rstest;

#[rstest]
#[ignore = "needs policy-server; run `make e2e-tests`"]
fn each_install_of_the_released_chart_passes_doctor(#[values(true, false)] with_kubewarden: bool) {
    let (registry, cluster, folder) =
        (Registry::start(), Cluster::bare(), tempfile::tempdir().unwrap());
    let dist = folder.path().join("dist");
    crate::push(&registry);
    tool(env!("CARGO_BIN_EXE_xtask"))
        .args(["release", "--registry", &registry.host(), "--output"])
        .arg(&dist)
        .ok();
    let mut helm = cluster.tool(
        "helm",
        &format!("install bootc-config bootc-config-{}.tgz", env!("CARGO_PKG_VERSION")),
    );
    if with_kubewarden {
        cluster.add_kubewarden_crd();
    } else {
        helm.args([
            "--set",
            "kubewarden.enabled=false,admissionPolicy.enabled=true,settings.requiredName=cluster",
        ]);
    }
    helm.current_dir(&dist).ok();
    cluster.await_crd();
    let _server = with_kubewarden.then(|| {
        let mut spec = cluster
            .kubectl("get clusteradmissionpolicy bootc-config -o jsonpath={.spec}")
            .ok()
            .json();
        let settings = spec["settings"].take();
        PolicyServer::enforcing(
            &cluster,
            Some(&registry),
            spec["module"].as_str().unwrap(),
            settings,
        )
    });
    let binary = dist.join(format!("bootc-config-linux-{}", std::env::consts::ARCH));
    let run = |args: &str| cluster.tool(binary.to_str().unwrap(), args).run();
    eventually("doctor finds no fault", || run("doctor").code == 0);
    run("apply --set daemon.statusPollPeriodSeconds=45").exits(0);
    run("doctor").exits(0).says("denied the probe, with code probe");
    run("exec daemon -- echo").exits(0).says("--bootc-poll-interval=45s");
}

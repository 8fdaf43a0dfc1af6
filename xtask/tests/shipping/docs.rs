use bootc_config_testkit::{Cluster, Run, docs, eventually, root, shell, with_period};
use serde_json::json;

#[test]
fn each_offline_command_prints_what_the_docs_show() {
    assert!(docs::run_transcripts(|command| !command.contains("kwctl")) >= 5);
}

#[test]
fn every_link_between_pages_leads_somewhere() {
    for (page, text) in docs::pages() {
        let links = text.split("](").skip(1).map(|rest| rest.split([')', '#']).next().unwrap());
        for link in links.filter(|link| !link.contains("://")) {
            assert!(page.parent().unwrap().join(link).exists(), "{}: {link}", page.display());
        }
    }
}

fn development_sequence() -> String {
    docs::block("operating.md", "A development cluster", "sh")
        .replace("my-overlay", "tests/operator")
}

#[test]
fn the_development_sequence_passes_ten_times_each_on_a_new_crd() {
    let cluster = Cluster::bare();
    for _ in 0..10 {
        cluster.aim(shell(&development_sequence())).ok().says("\"cluster\" created");
        cluster.kubectl("delete crd bootcoperatorconfigs.node.bootc.dev").ok();
    }
}

#[test]
fn the_development_sequence_is_safe_to_repeat_and_under_another_name() {
    let (cluster, script) = (Cluster::bare(), development_sequence());
    let state = || {
        cluster.aim(shell(&script)).ok();
        let of = |it: &serde_json::Value| {
            json!([
                it["metadata"]["name"],
                it["spec"]["controller"]["allowInsecureRegistry"],
                it["spec"]["daemon"]["statusPollPeriodSeconds"]
            ])
        };
        cluster.configs().iter().map(of).collect::<Vec<_>>()
    };
    assert_eq!(state(), [json!(["cluster", true, 300])]);
    assert_eq!(state(), [json!(["cluster", true, 300])]);
    cluster.clear();
    cluster.create("other", json!({"daemon": {"statusPollPeriodSeconds": 45}}));
    assert_eq!(state(), [json!(["other", true, 45])]);
    cluster.kubectl("get -n bootc-operator daemonset/bootc-operator-daemon").ok();
}

#[test]
fn a_limit_goes_from_a_values_file_to_ci_admission_and_doctor() {
    let (cluster, folder) = (Cluster::bare(), tempfile::tempdir().unwrap());
    let run = |script: &str| cluster.aim(shell(script)).current_dir(&folder).run();
    let step = |heading: &str| run(&docs::block("limits.md", heading, "sh"));
    run(&format!(
        "cp -R {0}/deploy .; mkdir cluster; cp {0}/tests/operator/workloads.yaml cluster",
        root().display()
    ))
    .exits(0);
    step("State it").exits(0);

    step("Check it before merge")
        .exits(1)
        .says("the default 300 is above the policy's maximum of 120");
    std::fs::write(folder.path().join("cluster/config.yaml"), with_period("90")).unwrap();
    step("Check it before merge").exits(0);

    step("Enforce it at admission").exits(0);
    cluster.await_crd();
    run("kubectl apply -f cluster").exits(0);
    let beyond = || run("bootc-config apply --dry-run --set daemon.statusPollPeriodSeconds=121");
    eventually("the limit is enforced", || beyond().code == 1);
    beyond().says("[out-of-range]");

    step("See that it holds")
        .exits(0)
        .says("insecureRegistry=deny, statusPollPeriodSeconds.max=120");
    let env = r#"{"name": "daemon", "args": ["--bootc-poll-interval=$(P)"], "env": [{"name": "P", "value": "1h"}]}"#;
    let patch = format!(r#"{{"spec": {{"template": {{"spec": {{"containers": [{env}]}}}}}}}}"#);
    cluster.kubectl("-n bootc-operator patch daemonset/bootc-operator-daemon -p").arg(patch).ok();
    step("See that it holds").exits(1).says("--bootc-poll-interval=3600s is above");
    run("helm upgrade bootc-config deploy/chart --set kubewarden.enabled=false,admissionPolicy.enabled=true").exits(0);
    step("See that it holds").says("the deployed limits differ from the file's");
}

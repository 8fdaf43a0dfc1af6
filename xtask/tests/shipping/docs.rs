use bootc_config_testkit::{Cluster, Run, docs, shell};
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

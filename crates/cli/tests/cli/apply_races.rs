use bootc_config_testkit::{Cluster, Output, Run, Scripted, respond};
use serde_json::{Value, json};

use crate::{cli, cli_on, with_period};

fn together(cluster: &Cluster, runs: [(String, String); 2]) {
    std::thread::scope(|scope| {
        for (args, input) in runs {
            scope.spawn(move || cli_on(cluster, &args).feed(input).exits(0));
        }
    });
}

fn periods(cluster: &Cluster) -> Value {
    let of = |object: &Value| {
        json!([
            object["spec"]["controller"]["tagResolutionPeriodSeconds"],
            object["spec"]["daemon"]["statusPollPeriodSeconds"]
        ])
    };
    cluster.configs().iter().map(of).collect()
}

#[test]
fn two_runs_on_different_fields_both_survive_in_every_round() {
    let cluster = Cluster::installed();
    let sets = |round: u32| {
        ["controller.tagResolutionPeriodSeconds", "daemon.statusPollPeriodSeconds"]
            .map(|path| (format!("apply --set {path}={round}"), String::new()))
    };
    for round in 1..=70 {
        // Twenty rounds start from an empty cluster, and fifty from one configuration.
        if round <= 20 {
            cluster.clear();
        }
        together(&cluster, sets(round));
        assert_eq!(periods(&cluster), json!([[round, round]]));
    }
    for _ in 0..20 {
        cluster.clear();
        let first = with_period("8").replace("cluster", "first");
        let second = first
            .replace("first", "second")
            .replace("daemon", "controller")
            .replace("statusPoll", "tagResolution");
        together(&cluster, [("apply -f -".into(), first), ("apply -f -".into(), second)]);
        assert_eq!(periods(&cluster), json!([[8, 8]]));
    }
}

/// Sets the daemon's period through a proxy that lets `rival` write just before each of our writes.
fn interrupted(
    cluster: &Cluster,
    rival: impl Fn(usize) -> Option<Value> + Sync,
) -> (Output, usize) {
    std::thread::scope(|scope| {
        let proxy = Scripted::start(scope, |request, out| {
            if let Some(patch) = rival(request.number / 2).filter(|_| request.method == "PUT") {
                cluster.patch("cluster", patch);
            }
            let (status, body) =
                cluster.request("admin", &request.method, &request.path, &request.body);
            respond(out, status, &body)
        });
        let output = cli("apply --set daemon.statusPollPeriodSeconds=1 --kubeconfig")
            .arg(proxy.kubeconfig())
            .run();
        (output, proxy.requests().iter().filter(|request| request.method == "PUT").count())
    })
}

#[test]
fn a_conflict_is_retried_a_bounded_number_of_times_and_never_overwritten() {
    let cluster = Cluster::installed();
    cluster.create("cluster", json!({}));
    let tag =
        |seconds: usize| json!({"spec": {"controller": {"tagResolutionPeriodSeconds": seconds}}});

    let (output, writes) = interrupted(&cluster, |attempt| Some(tag(attempt + 1)));
    output.exits(1).says("gave up after 10 attempts");
    assert_eq!((writes, periods(&cluster)), (10, json!([[10, 300]])));

    let (output, writes) = interrupted(&cluster, |_| {
        Some(json!({"spec": {"daemon": {"statusPollPeriodSeconds": 2}}}))
    });
    output.exits(1).says("someone set it to 2");
    assert_eq!((writes, periods(&cluster)), (1, json!([[10, 2]])));

    let (output, writes) = interrupted(&cluster, |attempt| (attempt == 0).then(|| tag(99)));
    output.exits(0).says("2 -> 1");
    assert_eq!((writes, periods(&cluster)), (2, json!([[99, 1]])));
}

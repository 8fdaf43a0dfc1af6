//! A proxy holds each run's requests, so that the order of every race is certain.

use std::io::Write;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};

use bootc_config_testkit::{Cluster, Crd, Output, Request, Run, Scripted, config, eventually};
use rstest::rstest;
use serde_json::{Value, json};

use crate::{cli, cli_on, with_period};

const POLL: &str = "--set daemon.statusPollPeriodSeconds";
const TAG: &str = "--set controller.tagResolutionPeriodSeconds";

/// Runs both `(arguments, input)`. Both read before either writes, and both first writes are done
/// before either is answered.
fn together(cluster: &Cluster, runs: [(String, String); 2]) -> [Output; 2] {
    let (arrived, stored) = (AtomicUsize::new(0), AtomicUsize::new(0));
    let meet = |count: &AtomicUsize| {
        count.fetch_add(1, SeqCst);
        eventually("the other run is as far", || count.load(SeqCst) == 2);
    };
    let run = |(args, input): (String, String)| {
        let has_written = AtomicBool::new(false);
        std::thread::scope(|scope| {
            let proxy = Scripted::start(scope, |request, out| {
                if request.method == "GET" || has_written.swap(true, SeqCst) {
                    return cluster.forward(request, out);
                }
                let mut reply = Vec::new();
                meet(&arrived);
                cluster.forward(request, &mut reply)?;
                meet(&stored);
                out.write_all(&reply)
            });
            cli(&format!("apply --timeout 60s {args}"))
                .env("KUBECONFIG", proxy.kubeconfig())
                .feed(input)
        })
    };
    std::thread::scope(|scope| {
        runs.map(|it| scope.spawn(|| run(it))).map(|thread| thread.join().unwrap())
    })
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

#[rstest]
fn two_runs_on_different_fields_both_survive(#[values(false, true)] exists: bool) {
    let cluster = Cluster::shared(Crd::Ours);
    if exists {
        cluster.create("cluster", json!({}));
    }
    for output in together(&cluster, [POLL, TAG].map(|set| (format!("{set}=8"), String::new()))) {
        output.exits(0);
    }
    assert_eq!(periods(&cluster), json!([[8, 8]]));
}

#[test]
fn two_creates_with_finalizers_leave_one_configuration_that_has_both() {
    let cluster = Cluster::shared(Crd::Ours);
    for _ in 0..10 {
        let run = |name: &str, set: &str| {
            let mut object = config(name, json!({}));
            object["metadata"]["finalizers"] = json!([format!("example.com/{name}")]);
            (format!("-f - {set}=8"), object.to_string())
        };
        for output in together(&cluster, [run("a", POLL), run("b", TAG)]) {
            output.exits(0).says("300 -> 8");
        }
        assert_eq!(periods(&cluster), json!([[8, 8]]));
        let metadata = cluster.configs()[0]["metadata"].take();
        assert!(
            metadata["deletionTimestamp"].is_null()
                && metadata["finalizers"].as_array().unwrap().len() == 2,
            "{metadata}"
        );
        cluster
            .patch(metadata["name"].as_str().unwrap(), json!({"metadata": {"finalizers": null}}));
        cluster.clear();
    }
}

#[rstest]
#[case::one_name("cluster")]
#[case::two_names("other")]
fn of_two_values_for_one_field_on_an_empty_cluster_the_second_stops(#[case] name: &str) {
    let cluster = Cluster::shared(Crd::Ours);
    let inputs = [with_period("10"), with_period("20").replace("cluster", name)];
    let [ten, twenty] = together(&cluster, inputs.map(|input| ("-f -".into(), input)));
    let (winner, loser, value) = if ten.code == 0 { (ten, twenty, 10) } else { (twenty, ten, 20) };
    winner.exits(0);
    loser.exits(1).says(&format!("someone set it to {value}"));
    assert_eq!(periods(&cluster), json!([[300, value]]));
}

#[test]
fn a_losing_replace_keeps_the_winners_values() {
    let cluster = Cluster::shared(Crd::Ours);
    std::thread::scope(|scope| {
        let proxy = Scripted::start(scope, |request, out| {
            if request.method == "POST" {
                cluster.create("cluster", json!({"daemon": {"statusPollPeriodSeconds": 45}}));
            }
            cluster.forward(request, out)
        });
        cli("apply --replace")
            .env("KUBECONFIG", proxy.kubeconfig())
            .run()
            .exits(1)
            .says("someone set it to 45");
    });
    assert_eq!(periods(&cluster), json!([[300, 45]]));
}

/// `lost` counts requests from the create.
#[rstest]
#[case::the_reply_to_the_create(0, "?\r\n")]
#[case::a_gateways_timeout(0, "HTTP/1.1 504 X\r\nContent-Length: 0\r\n\r\n")]
#[case::the_look_for_a_rival(1, "?\r\n")]
fn after_a_lost_reply_the_advice_leads_to_the_rival(#[case] lost: usize, #[case] instead: &str) {
    let cluster = Cluster::shared(Crd::Ours);
    let create = AtomicUsize::new(usize::MAX);
    let output = std::thread::scope(|scope| {
        let proxy = Scripted::start(scope, |request: &Request, out: &mut dyn Write| {
            if request.method == "POST" {
                create.store(request.number, SeqCst);
            }
            if request.number.checked_sub(create.load(SeqCst)) != Some(lost) {
                return cluster.forward(request, out);
            }
            cluster.create("rival", json!({}));
            cluster.forward(request, &mut Vec::new())?;
            out.write_all(instead.as_bytes())
        });
        cli("apply --replace").env("KUBECONFIG", proxy.kubeconfig()).run()
    });
    assert!(
        !output
            .exits(2)
            .says("there are now two")
            .says("`bootc-config doctor`")
            .stderr
            .contains("safe")
    );
    cli_on(&cluster, "doctor").run().exits(1).says("has 2: cluster, rival");
}

/// Sets the daemon's period through a proxy that lets `rival` write just before each of our writes.
fn interrupted(
    cluster: &Cluster,
    rival: impl Fn(usize) -> Option<Value> + Sync,
) -> (Output, usize) {
    let writes = AtomicUsize::new(0);
    std::thread::scope(|scope| {
        let proxy = Scripted::start(scope, |request, out| {
            if request.method == "PUT"
                && let Some(patch) = rival(writes.fetch_add(1, SeqCst))
            {
                cluster.patch("cluster", patch);
            }
            cluster.forward(request, out)
        });
        let output = cli("apply --set daemon.statusPollPeriodSeconds=1 --kubeconfig")
            .arg(proxy.kubeconfig())
            .run();
        (output, writes.load(SeqCst))
    })
}

#[test]
fn a_conflict_is_retried_a_bounded_number_of_times_and_never_overwritten() {
    let cluster = Cluster::shared(Crd::Ours);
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

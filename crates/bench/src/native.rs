//! The command line beside kubectl, and the loader under load.

use std::process::Command;

use bootc_config_loader::Loader;
use bootc_config_testkit::{CONFIGS, Cluster, Crd, Nodes, Run, tool};
use serde_json::json;
use tokio::task::JoinSet;

use crate::{race, ratio, row};

const MANIFEST: &str = "deploy/operator-config.yaml";
const POD: &str = "apiVersion: v1\nkind: Pod\nmetadata:\n  name: web\n  labels: {app: web}\nspec:\n  containers:\n  - name: web\n    image: example.com/web:1\n---\n";

fn compare(work: &str, rounds: usize, mut commands: [Command; 2], goal: Option<f64>) {
    let times = race(rounds, 2, |index| drop(commands[index].ok()));
    ratio(work, times[0], times[1], goal);
}

fn memory(work: &str, mut command: Command, goal: u64) {
    let mib = command.peak_memory().1;
    row(
        &format!("Peak memory of {work}"),
        &format!("{mib} MiB"),
        &format!("under {goal} MiB"),
        mib < goal,
    );
}

pub fn run() {
    let cluster = Cluster::with(Crd::Ours);
    cluster.kubectl("apply -f").arg(MANIFEST).ok();
    // The time includes `true` itself, which only counts against us.
    let exec = || cluster.tool("bootc-config", "exec daemon -- true");
    compare(
        "`exec`, beside `kubectl get --raw`",
        100,
        [exec(), cluster.kubectl(&format!("get --raw {CONFIGS}"))],
        Some(0.3),
    );
    memory("`exec`", exec(), 20);

    let check = |path: &std::path::Path| {
        let mut command = tool("bootc-config");
        command.arg("check").arg(path);
        command
    };
    let dry_run = cluster.kubectl(&format!("apply --dry-run=server -f {MANIFEST}"));
    compare(
        "`check` on one file, beside `kubectl apply --dry-run=server`",
        50,
        [check(MANIFEST.as_ref()), dry_run],
        Some(0.1),
    );

    let folder = tempfile::tempdir().unwrap();
    let [large, small] = [50, 5].map(|megabytes| {
        let path = folder.path().join(format!("{megabytes}.yaml"));
        std::fs::write(&path, POD.repeat(megabytes * 1_000_000 / POD.len())).unwrap();
        path
    });
    compare(
        "`check` on a 50 MB stream, beside 5 MB",
        5,
        [check(&large), check(&small)],
        Some(12.0),
    );
    memory("`check` on 50 MB", check(&large), 300);

    cluster.patch("cluster", json!({"spec": {"daemon": {"statusPollPeriodSeconds": 45}}}));
    fleet(&cluster);
    doctor(&cluster);
}

fn doctor(cluster: &Cluster) {
    cluster.kubectl("apply -k tests/operator").ok();
    std::thread::scope(|scope| {
        let nodes = Nodes::start(scope, cluster);
        let (message, volume) = (cluster.file("message", ""), tempfile::tempdir().unwrap());
        cluster
            .tool("bootc-config", "install")
            .arg(volume.path())
            .env("BOOTC_CONFIG_PIN", &message)
            .ok();
        nodes.add_daemons("fleet", 5000, &std::fs::read_to_string(message).unwrap(), "");
        let doctor = || cluster.tool("bootc-config", "doctor");
        doctor().ok().says("5,000 daemons run with 45");
        compare(
            "`doctor` with 5,000 daemon pods, beside `kubectl get pods`",
            5,
            [doctor(), cluster.kubectl("get pods --all-namespaces")],
            Some(1.0),
        );
        memory("that `doctor`", doctor(), 32);
        let before = nodes.log_requests();
        cluster.tool("bootc-config", "rollout --wait 0").ok().says("unchanged: 5,000 daemons");
        let logs = nodes.log_requests() - before;
        row("Logs that a `rollout` with nothing to do reads", &logs.to_string(), "none", logs == 0);
    });
}

/// Each start builds its own client, so each makes its own TLS connection.
fn fleet(cluster: &Cluster) {
    let before = lists(cluster);
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let loaded = runtime.block_on(async {
        let mut lanes = JoinSet::new();
        for _ in 0..100 {
            let loader = Loader::new().kubeconfig(cluster.kubeconfig("daemon"));
            lanes.spawn(async move {
                let mut loaded = 0;
                for _ in 0..10 {
                    loaded += u64::from(
                        loader
                            .load()
                            .await
                            .is_ok_and(|it| it.daemon.bootc_poll_interval.as_secs() == 45),
                    );
                }
                loaded
            });
        }
        lanes.join_all().await.into_iter().sum::<u64>()
    });
    let requests = lists(cluster) - before;
    let result = format!("{} failures, {requests} requests", 1000 - loaded);
    row(
        "1,000 loader starts, 100 at a time",
        &result,
        "no failure, 1,000 requests",
        (loaded, requests) == (1000, 1000),
    );
}

/// The API server's own count of LISTs of our resource.
fn lists(cluster: &Cluster) -> u64 {
    let (_, metrics) = cluster.request("admin", "GET", "/metrics", "");
    let ours = |line: &&str| {
        ["apiserver_request_total{", r#"resource="bootcoperatorconfigs""#, r#"verb="LIST""#]
            .iter()
            .all(|part| line.contains(part))
    };
    metrics
        .lines()
        .filter(ours)
        .map(|line| line.rsplit(' ').next().unwrap().parse::<u64>().unwrap())
        .sum()
}

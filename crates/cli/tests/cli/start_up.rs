//! `resolve` and `exec`.

use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;

use bootc_config_testkit::{Cluster, Crd, Run, poll};
use serde_json::json;

use crate::{cli, with_period};

fn as_daemon(cluster: &Cluster, args: &str) -> std::process::Command {
    let mut command = cli(args);
    command.env("KUBECONFIG", cluster.kubeconfig("daemon"));
    command
}

#[test]
fn resolve_gives_each_value_with_its_source() {
    let cluster = Cluster::shared(Crd::Ours);
    assert_eq!(as_daemon(&cluster, "resolve -o json").ok().json()["config"], json!(null));

    let uid = cluster.create("any", json!({"daemon": {"statusPollPeriodSeconds": 45}}))["metadata"]
        ["uid"]
        .take();
    let resolved =
        as_daemon(&cluster, "resolve -o json -- --tag-resolution-interval 1500ms").ok().json();
    assert_eq!(resolved["config"], json!({"name": "any", "uid": uid, "generation": 1}));
    assert_eq!(
        resolved["settings"]["controller.tagResolutionPeriodSeconds"],
        json!({"value": 1.5, "source": "flag"})
    );
    assert_eq!(
        resolved["settings"]["daemon.statusPollPeriodSeconds"],
        json!({"value": 45, "source": "resource"})
    );
}

#[test]
fn the_resource_reaches_the_program_before_its_own_flags() {
    let cluster = Cluster::shared(Crd::Ours);
    cluster.create("any", poll(45));
    let (output, mib) = as_daemon(&cluster, "exec daemon -- echo a").peak_memory();
    assert_eq!(
        output.says("daemon.statusPollPeriodSeconds=45s (resource)").stdout,
        "--bootc-poll-interval=45s a\n"
    );
    assert!(mib < 20, "{mib} MiB");
    let output =
        as_daemon(&cluster, "exec daemon -- echo -bootc-poll-interval 1m").ok().says("=60s (flag)");
    assert_eq!(output.stdout, "--bootc-poll-interval=45s -bootc-poll-interval 1m\n");
    cli("exec daemon -- echo -kubeconfig")
        .arg(cluster.kubeconfig("daemon"))
        .ok()
        .says("--bootc-poll-interval=45s -kubeconfig");
}

#[test]
fn an_error_keeps_the_program_down() {
    let cluster = Cluster::shared(Crd::Ours);
    cluster.create("any", poll(45));
    let forbidden = as_daemon(&cluster, "exec daemon -- echo --kubeconfig")
        .arg(cluster.kubeconfig("nobody"))
        .run()
        .exits(2)
        .says("[forbidden]");
    cluster.create("other", json!({}));
    let two =
        as_daemon(&cluster, "exec controller -- echo").run().exits(1).says("has 2: any, other");
    assert_eq!(forbidden.stdout + &two.stdout, "");
    assert_eq!(as_daemon(&cluster, "resolve -o json").run().exits(1).json()["settings"], json!({}));
}

#[test]
fn the_program_takes_over_the_process_with_its_signals_and_exit_code() {
    let folder = tempfile::tempdir().unwrap();
    let (file, program) = (folder.path().join("config.yaml"), folder.path().join("program"));
    std::fs::write(&file, with_period("45")).unwrap();
    // Written by another process: a file that this one had open for writing might not run.
    bootc_config_testkit::tool("tee").arg(&program).feed("#!/bin/sh\neval \"$2\"\n").exits(0);
    std::fs::set_permissions(&program, PermissionsExt::from_mode(0o755)).unwrap();
    let running = |script: &str| {
        cli("exec daemon --file")
            .arg(&file)
            .arg("--")
            .arg(&program)
            .arg(script)
            .arg(std::ffi::OsStr::from_bytes(b"\xff"))
            .feed("input")
    };

    assert_eq!(running("echo $PPID").stdout.trim(), std::process::id().to_string());
    running("exit 42").exits(42);
    running("kill -TERM $$").exits(-15);
    running("kill -INT $$").exits(-2);
    running("kill -PIPE $$").exits(-13);
    assert_eq!(running("cat; printf %s \"$3\" | od -An -tx1").stdout, "input ff\n");
}

#[test]
fn only_a_stray_value_is_refused_and_help_loads_nothing() {
    let from_file = |args: &str| {
        cli("exec controller --file deploy/operator-config.yaml --").args(args.split(' ')).run()
    };
    assert_eq!(
        from_file("echo --allow-insecure-registry false")
            .exits(1)
            .says("write --allow-insecure-registry=false")
            .stdout,
        ""
    );
    from_file("echo --tag-resolution-interval=soon")
        .exits(0)
        .says("warning")
        .says("=300s --tag-resolution-interval=soon");
    from_file("no-such-program").exits(2).says("cannot run \"no-such-program\"");
    assert_eq!(cli("exec controller -- echo a -h").ok().stdout, "a -h\n");
}

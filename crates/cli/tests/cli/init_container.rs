//! `install`, the values that it pins, and both commands as a container's first process.

use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};

use bootc_config_testkit::{Cluster, Crd, Run, Scripted, eventually, poll, respond, shell, tool};
use rstest::rstest;
use serde_json::{Value, json};

use crate::{EMPTY_LIST, cli, cli_on};

fn files(folder: &Path) -> Vec<String> {
    let names = folder.read_dir().unwrap().map(|it| it.unwrap().file_name().into_string().unwrap());
    names.collect::<std::collections::BTreeSet<_>>().into_iter().collect()
}

fn is_a_copy(folder: &Path) -> bool {
    tool("cmp").arg(folder.join("bootc-config")).arg(cli("").get_program()).run().code == 0
}

#[test]
fn install_copies_the_running_program_whatever_it_is_called() {
    let folder = tempfile::tempdir().unwrap();
    cli("install").arg0("/bin/sh").arg(folder.path()).ok();
    assert!(is_a_copy(folder.path()));
    std::fs::remove_file(folder.path().join("bootc-config")).unwrap();
    // With no /proc to ask.
    let mut sandbox = tool("bwrap");
    sandbox.args(["--dev-bind", "/", "/", "--tmpfs", "/proc", "--argv0", "/bin/sh"]);
    sandbox.arg(cli("").get_program()).arg("install").arg(folder.path()).ok();
    assert!(is_a_copy(folder.path()));
}

#[test]
fn installs_that_are_killed_leave_one_draft_and_the_next_leaves_one_file() {
    let folder = tempfile::tempdir().unwrap();
    for _ in 0..3 {
        // The limit on a file's size kills it in the middle of the copy.
        shell(r#"ulimit -c 0 -f 1000; exec bootc-config install "$0""#)
            .arg(folder.path())
            .run()
            .exits(-25);
    }
    assert_eq!(files(folder.path()), [".bootc-config.new"]);
    cli("install").arg(folder.path()).ok();
    assert!(files(folder.path()) == ["bootc-config"] && is_a_copy(folder.path()));
}

#[test]
fn exec_takes_the_pinned_values_and_makes_no_request() {
    let (cluster, folder) = (Cluster::shared(Crd::Ours), tempfile::tempdir().unwrap());
    let (message, pinned) = (cluster.file("message", ""), folder.path().join("pinned.json"));
    let install =
        || cli_on(&cluster, "install").arg(folder.path()).env("BOOTC_CONFIG_PIN", &message).run();
    let exec = |args| cli(args).env("BOOTC_CONFIG_PINNED", &pinned).run();
    assert_eq!(exec("exec daemon -- echo").exits(2).says("BOOTC_CONFIG_PIN;").stdout, "");

    let uid = cluster.create("a", poll(45))["metadata"]["uid"].take();
    install().exits(0);
    let written: Value = serde_json::from_slice(&std::fs::read(&message).unwrap()).unwrap();
    assert_eq!(
        [&written["version"], &written["config"]],
        [&json!(1), &json!({"name": "a", "uid": uid, "generation": 1})]
    );
    assert_eq!(
        written["settings"]["daemon.statusPollPeriodSeconds"],
        json!({"value": 45, "source": "resource"})
    );
    let loaded = cli_on(&cluster, "exec daemon -- echo a").ok();

    cluster.create("b", json!({}));
    let kept = exec("exec daemon -- echo a").exits(0);
    assert_eq!((kept.stdout, kept.stderr), (loaded.stdout, loaded.stderr));
    exec("exec daemon --file deploy/operator-config.yaml -- echo").exits(0).says("=300s");
    install().exits(1);
    assert!(
        std::fs::read_to_string(&message)
            .unwrap()
            .starts_with("bootc-config: error: [multiple-configs]")
    );
}

#[rstest]
#[case::empty("", "EOF")]
#[case::a_later_version(r#"{"version": 2, "settings": {}}"#, "their version is 2")]
#[case::no_value(r#"{"version": 1, "settings": {}}"#, "there are none")]
#[case::a_bad_value(r#"{"version": 1, "settings": {"daemon.statusPollPeriodSeconds": {"value": 0, "source": "resource"}}}"#, "is not valid")]
fn damaged_pins_start_nothing(#[case] text: &str, #[case] cause: &str) {
    let output = cli("exec daemon -- echo").env("BOOTC_CONFIG_PINNED", "/dev/stdin").feed(text);
    assert_eq!(output.exits(1).says(cause).stdout, "");
}

/// In a PID namespace of its own, with no other process.
fn as_first_process(args: &str) -> Command {
    let mut sandbox = tool("bwrap");
    sandbox.args([
        "--dev-bind",
        "/",
        "/",
        "--unshare-pid",
        "--as-pid-1",
        "--die-with-parent",
        "--info-fd",
        "1",
    ]);
    sandbox.arg(cli("").get_program()).args(args.split(' '));
    sandbox
}

#[rstest]
fn a_pod_that_is_deleted_while_it_retries_exits_and_starts_nothing(
    #[values("exec daemon --retries=30 --timeout=2m -- touch DIR/started", "install DIR")]
    args: &str,
    #[values(("TERM", 143), ("INT", 130))] signal: (&str, i32),
) {
    let (folder, is_signalled) = (tempfile::tempdir().unwrap(), std::sync::OnceLock::new());
    std::thread::scope(|scope| {
        // It recovers as soon as the signal is sent, so a process that ignored it would go on.
        let server = Scripted::start(scope, |_, out| match is_signalled.get() {
            Some(()) => respond(out, 200, EMPTY_LIST),
            None => respond(out, 503, "starting"),
        });
        let mut command = as_first_process(&args.replace("DIR", folder.path().to_str().unwrap()));
        command
            .env("KUBECONFIG", server.kubeconfig())
            .env("BOOTC_CONFIG_PIN", folder.path().join("started"));
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let info = serde_json::Deserializer::from_reader(child.stdout.take().unwrap())
            .into_iter::<Value>()
            .next();
        eventually("it retries", || server.requests().len() > 1);
        shell(&format!("kill -{} {}", signal.0, info.unwrap().unwrap()["child-pid"])).ok();
        is_signalled.set(()).unwrap();
        assert_eq!(child.wait().unwrap().code(), Some(signal.1));
    });
    assert!(!folder.path().join("started").exists());
}

//! Each way to reach a cluster, beside kubectl on the same kubeconfig.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::process::Command;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use bootc_config_testkit::{
    CONFIGS, Cluster, Crd, Output, Proxy, Run, Scripted, Tls, respond, shell, tool,
};
use rstest::rstest;
use serde_json::{Value, json};

use crate::{EMPTY_LIST, cli, edited};

/// kubectl, which must succeed, and then `resolve`.
fn after_kubectl(prepare: impl Fn(&mut Command), between: impl Fn()) -> Output {
    let (mut kubectl, mut ours) = (tool("kubectl"), cli("resolve"));
    prepare(kubectl.args(["get", "--raw", CONFIGS]));
    kubectl.ok();
    between();
    prepare(&mut ours);
    ours.run()
}

#[rstest]
#[case::a_missing_file(None)]
#[case::an_empty_current_context(Some(
    "apiVersion: v1\nkind: Config\ncurrent-context: \"\"\nclusters: null\n"
))]
fn a_first_kubeconfig_that_says_nothing_is_passed_over(#[case] first: Option<&str>) {
    let cluster = Cluster::shared(Crd::Ours);
    let first = first.map_or("gone".into(), |text| cluster.file("first", text));
    let paths = std::env::join_paths([first, cluster.kubeconfig("daemon")]).unwrap();
    after_kubectl(|command| _ = command.env("KUBECONFIG", &paths), || ()).exits(0);
}

#[rstest]
#[case::socks5("127.0.0.1", Some("socks5"), "", true)]
#[case::proxy_url_in_spite_of_no_proxy("127.0.0.1", Some("http"), "127.0.0.1", true)]
#[case::https_proxy("api.invalid", None, "", true)]
#[case::loopback_in_spite_of_https_proxy("127.0.0.1", None, "", false)]
#[case::localhost_in_spite_of_https_proxy("localhost", None, "", false)]
#[case::a_trailing_comma_and_no_match("api.invalid", None, "example.com,", true)]
#[case::a_trailing_comma_and_a_match("127.0.0.1", None, "127.0.0.1, ,", false)]
fn a_proxy_is_used_when_kubectl_uses_it(
    #[case] host: &str,
    #[case] scheme: Option<&str>,
    #[case] no_proxy: &str,
    #[case] proxied: bool,
) {
    let cluster = Cluster::shared(Crd::Ours);
    let proxy = Proxy::to(cluster.port());
    let url = |scheme| format!("{scheme}://127.0.0.1:{}", proxy.port);
    let kubeconfig = edited(&cluster.kubeconfig("daemon"), |config| {
        let entry = &mut config["clusters"][0]["cluster"];
        entry["server"] = json!(format!("https://{host}:{}", cluster.port()));
        entry["tls-server-name"] = json!("127.0.0.1");
        entry["proxy-url"] = json!(scheme.map(url));
    });
    let prepare = |command: &mut Command| {
        command
            .env("KUBECONFIG", kubeconfig.path())
            .env("HTTPS_PROXY", url("http"))
            .env("NO_PROXY", no_proxy);
    };
    let assert_route = || assert_eq!(proxy.take_count() > 0, proxied);
    after_kubectl(prepare, assert_route).exits(0);
    assert_route();
}

fn pin_the_leaf(config: &mut Value, tls: &Tls) {
    config["clusters"][0]["cluster"]["certificate-authority-data"] =
        json!(BASE64_STANDARD.encode(&tls.certificate));
}

fn use_version_1(config: &mut Value, _: &Tls) {
    let Tls { certificate, key, .. } = Tls::version_1();
    let [certificate, key] = [certificate, key].map(|pem| BASE64_STANDARD.encode(pem));
    config["users"][0]["user"] =
        json!({"client-certificate-data": certificate, "client-key-data": key});
}

fn add_half_a_context(config: &mut Value, _: &Tls) {
    config["contexts"]
        .as_array_mut()
        .unwrap()
        .push(json!({"name": "old", "context": {"user": "a"}}));
}

#[rstest]
#[case::a_pinned_leaf(
    Tls::issued(),
    pin_the_leaf,
    "server's certificate is not signed",
    "give the CA"
)]
#[case::a_self_signed_ca(Tls::self_signed_ca(), pin_the_leaf, "is itself a CA", "CA:FALSE")]
#[case::a_version_1_client(Tls::issued(), use_version_1, "X.509 version 1", "version 3")]
#[case::an_incomplete_unused_entry(
    Tls::issued(),
    add_half_a_context,
    "has no cluster",
    "delete that entry"
)]
fn what_only_kubectl_takes_is_named_with_its_file_and_the_way_out(
    #[case] tls: Tls,
    #[case] edit: fn(&mut Value, &Tls),
    #[case] cause: &str,
    #[case] way_out: &str,
) {
    std::thread::scope(|scope| {
        let server = Scripted::listen(scope, Some(&tls), |_, out| respond(out, 200, EMPTY_LIST));
        let file = edited(&server.kubeconfig(), |config| edit(config, &tls));
        let output = after_kubectl(|command| _ = command.env("KUBECONFIG", file.path()), || ());
        let output = output.exits(2).says(file.path().to_str().unwrap()).says(cause).says(way_out);
        assert!(!output.stderr.contains("no cluster is configured"));
    });
}

#[test]
fn a_pod_that_is_not_root_loads_with_its_service_account() {
    let cluster = Cluster::shared(Crd::Ours);
    cluster.create("any", json!({"daemon": {"statusPollPeriodSeconds": 45}}));
    let run = |account, script| {
        cluster
            .pod_with_binary("bootc-operator", account)
            .args(["--remount-ro", "/", "/bin/sh", "-c", script])
            .run()
    };
    let script = "/usr/bin/id -u; exec /bootc-config/bootc-config exec daemon -- /bin/echo";
    assert_eq!(
        run("bootc-operator-daemon", script).exits(0).stdout,
        "65532\n--bootc-poll-interval=45s\n"
    );
    run("default", script).exits(2).says("system:serviceaccount:bootc-operator:default");
}

#[rstest]
#[case::a_composed_accent("caf\u{e9}".as_bytes())]
#[case::a_combining_accent("cafe\u{301}".as_bytes())]
#[case::a_tab_and_quotes(b"a\t'b\" %s\\$c")]
#[case::latin_1_and_a_line_break(b"caf\xe9\n-")]
fn a_printed_command_runs_as_printed(#[case] name: &[u8]) {
    let (cluster, folder) = (Cluster::shared(Crd::Ours), tempfile::tempdir().unwrap());
    cluster.kubectl("apply -k tests/operator").ok();
    let path = folder.path().join(OsStr::from_bytes(name));
    std::fs::copy(cluster.kubeconfig("admin"), &path).unwrap();
    let printed =
        cli("apply --set daemon.statusPollPeriodSeconds=9 --kubeconfig").arg(path).ok().stdout;
    let command = printed.lines().find(|line| line.contains("kubectl")).unwrap();
    assert!(!command.contains(char::is_control), "{command}");
    shell(command).env("HOME", folder.path()).ok().says("restarted");
}

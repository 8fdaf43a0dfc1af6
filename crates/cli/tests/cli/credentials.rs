//! Login plugins, and the secrets in a kubeconfig.

use bootc_config_testkit::{Cluster, Crd, Run, Scripted, respond};
use rstest::rstest;
use serde_json::{Value, json};

use crate::{EMPTY_LIST, cli, edited};

fn plugin(script: &str) -> Value {
    json!({"exec": {"apiVersion": "client.authentication.k8s.io/v1", "interactiveMode": "Never", "command": "sh", "args": ["-c", script]}})
}

fn credential(status: &Value) -> String {
    let credential = json!({"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential", "status": status});
    format!("echo '{credential}'")
}

/// kube runs the plugin again before each request when the token is about to expire.
#[rstest]
#[case::apply("apply --replace", None)]
#[case::doctor("doctor", None)]
#[case::apply_with_a_token_that_expires("apply --replace", Some("2001-01-01T00:00:00Z"))]
fn a_login_does_not_count_against_the_timeout(#[case] command: &str, #[case] expiry: Option<&str>) {
    let cluster = Cluster::shared(Crd::Ours);
    let folder = tempfile::tempdir().unwrap();
    let kubeconfig = edited(&cluster.kubeconfig("admin"), |config| {
        let status =
            json!({"token": config["users"][0]["user"]["token"], "expirationTimestamp": expiry});
        // Slow at the first login, and at the first renewal.
        let slow = "echo >>runs; case $(($(wc -l <runs))) in 1 | 4) sleep 4; esac";
        config["users"][0]["user"] = plugin(&format!("{slow}; {}", credential(&status)));
    });
    cli(command)
        .args(["--timeout=3s", "--kubeconfig"])
        .arg(kubeconfig.path())
        .current_dir(&folder)
        .ok();
}

#[rstest]
#[case::a_plugin_that_fails(
    plugin("echo SECRET; echo SECRET >&2; exit 7"),
    "plugin \"sh\" failed with exit status: 7"
)]
#[case::a_plugin_that_prints_a_bare_token(plugin("echo SECRET"), "gave no valid credential")]
#[case::a_bad_expiry(plugin(&credential(&json!({"token": "a", "expirationTimestamp": "SECRET"}))), "gave no valid credential")]
#[case::a_failed_renewal(
    plugin(&format!("echo >>runs; {}; test $(wc -l <runs) -lt 4", credential(&json!({"token": "SECRET", "expirationTimestamp": "2001-01-01T00:00:00Z"})))),
    "plugin \"sh\" failed with exit status: 1"
)]
#[case::a_token_in_the_wrong_place(json!("SECRET"), "is not valid at line")]
#[case::a_token_with_a_line_break(json!({"token": "SECRET\n"}), "line break in its token")]
#[case::a_gcp_command(json!({"auth-provider": {"name": "gcp", "config": {"cmd-path": "false", "cmd-args": "SECRET"}}}), "cannot use kubeconfig")]
fn no_credential_reaches_a_message(
    #[case] user: Value,
    #[case] cause: &str,
    #[values("exec daemon -- true", "doctor -o json")] command: &str,
) {
    std::thread::scope(|scope| {
        let server = Scripted::start(scope, |_, out| respond(out, 200, EMPTY_LIST));
        let kubeconfig = edited(&server.kubeconfig(), |config| config["users"][0]["user"] = user);
        let folder = tempfile::tempdir().unwrap();
        let output =
            cli(command).env("KUBECONFIG", kubeconfig.path()).current_dir(&folder).run().exits(2);
        let said = (output.stdout + &output.stderr).replace('\\', "");
        assert!(said.contains(cause) && !said.contains("SECRET"), "{said}");
    });
}

#[test]
fn a_proxys_password_reaches_no_message() {
    std::thread::scope(|scope| {
        let server = Scripted::start(scope, |_, out| respond(out, 200, EMPTY_LIST));
        let kubeconfig = edited(&server.kubeconfig(), |config| {
            config["clusters"][0]["cluster"]["proxy-url"] = json!("ftp://me:SECRET@127.0.0.1:1");
        });
        let output = cli("resolve").env("KUBECONFIG", kubeconfig.path()).run().exits(2);
        assert!(!output.says("socks5://").stderr.contains("SECRET"));
    });
}

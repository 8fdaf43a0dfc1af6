//! What a pod meets when it starts at a bad moment.

use std::io::Write;

use bootc_config_testkit::{Cluster, Crd, Request, Run, Scripted, respond};
use rstest::rstest;
use serde_json::json;

use crate::{EMPTY_LIST, cli, cli_on};

#[test]
fn a_pod_starts_straight_after_each_upgrade_of_the_crd() {
    let cluster = Cluster::with(Crd::Upstream);
    cluster.create("any", json!({"daemon": {"statusPollPeriodSeconds": 45}}));
    for crd in [Crd::Ours, Crd::Newer, Crd::Upstream].repeat(2) {
        cluster.kubectl("apply -f").arg(crd.file()).ok();
        cli_on(&cluster, "exec daemon -- echo").ok().says("--bootc-poll-interval=45s");
    }
}

#[rstest]
fn each_command_waits_when_told_to_and_every_list_has_a_limit(
    #[values("resolve", "exec daemon -- true", "apply --replace", "doctor")] command: &str,
) {
    let cluster = Cluster::shared(Crd::Ours);
    std::thread::scope(|scope| {
        let proxy = Scripted::start(scope, |request, out| match request.number % 2 {
            0 => out.write_all(b"HTTP/1.1 429 X\r\nRetry-After: 0\r\nContent-Length: 0\r\n\r\n"),
            _ => cluster.forward(request, out),
        });
        cli(command).env("KUBECONFIG", proxy.kubeconfig()).ok();
        for Request { method, path, .. } in proxy.requests() {
            let is_list = method == "GET" && path.split('?').next().unwrap().ends_with('s');
            assert!(!is_list || path.contains("limit="), "{path}");
        }
    });
}

#[rstest]
fn retries_wait_for_the_api_server_and_say_so(
    #[values("resolve --retries 2", "exec daemon --retries 2 -- true")] command: &str,
) {
    std::thread::scope(|scope| {
        let server = Scripted::start(scope, |request, out| match request.number {
            0 => out.write_all(b"?\r\n"),
            1 => respond(out, 503, "starting"),
            _ => respond(out, 200, EMPTY_LIST),
        });
        cli(command).env("KUBECONFIG", server.kubeconfig()).ok().says("trying again").says("503");
    });
}

#[rstest]
#[case::a_moment("--retries 30", 3, 0)]
#[case::a_moment_with_no_retries("", 3, 2)]
#[case::for_good("--retries 3000", usize::MAX, 2)]
fn a_403_is_ridden_out_only_briefly(
    #[case] retries: &str,
    #[case] refusals: usize,
    #[case] exit: i32,
) {
    std::thread::scope(|scope| {
        let server = Scripted::start(scope, |request, out| match request.number < refusals {
            true => respond(out, 403, r#"{"message": "no"}"#),
            false => respond(out, 200, EMPTY_LIST),
        });
        let mut exec = cli(&format!("exec daemon {retries} --timeout 1h -- true"));
        let output = exec.env("KUBECONFIG", server.kubeconfig()).run().exits(exit);
        assert_eq!(
            output.stderr.contains("error: [forbidden] no (grant the account list"),
            exit == 2
        );
        // The pauses double, so this many take up about 8 s.
        assert!(server.requests().len() <= 9);
    });
}

#[rstest]
#[case::no("no", "=false")]
#[case::off("Off", "=false")]
#[case::yes("yes", "=true")]
#[case::any_word("serve", "=true or --allow-insecure-registry=false")]
#[case::an_empty_word("", "=true or")]
#[case::a_dash("-", "=true or")]
fn a_stray_word_after_a_boolean_flag_is_refused(#[case] word: &str, #[case] help: &str) {
    let mut exec =
        cli("exec controller --file deploy/operator-config.yaml -- echo --allow-insecure-registry");
    let output =
        exec.arg(word).run().exits(1).says(&format!("write --allow-insecure-registry{help}"));
    assert_eq!(output.stdout, "");
}

#[rstest]
fn a_file_with_no_document_is_an_error(
    #[values("", "\u{feff}\r\n", "# failed\n---\n", "null")] text: &str,
) {
    assert_eq!(
        cli("exec daemon --file - -- echo").feed(text).exits(1).says("[no-input]").stdout,
        ""
    );
}

#[test]
fn an_empty_list_gives_the_defaults() {
    cli("exec daemon --file - -- echo")
        .feed("apiVersion: v1\nkind: List\nitems: []\n")
        .exits(0)
        .says("=300s (default)");
}

/// In each reply, `@` stands for 16 MiB of `unit`.
#[rstest]
#[case::many_items(
    200,
    "@{\"metadata\":{\"name\":\"a\"}}",
    r#"{"metadata":{"name":"a"}},"#,
    "[multiple-configs]"
)]
#[case::nameless_items(200, "@0", "0,", "has no name")]
#[case::dense_metadata(
    200,
    r#"{"metadata":{"name":"a","labels":{@"":0}},"spec":{}}"#,
    r#""":0,"#,
    "(default)"
)]
#[case::a_dense_newer_field(
    200,
    r#"{"metadata":{"name":"a"},"spec":{"daemon":{"new":[@0]}}}"#,
    "0,",
    "(default)"
)]
#[case::countless_keys(
    200,
    r#"{"metadata":{"name":"a"},"spec":{@"":0}}"#,
    r#""":0,"#,
    "[too-large]"
)]
#[case::a_dense_failure(500, "@0", "0,", "[unavailable]")]
fn exec_fits_a_small_pod_whatever_the_reply(
    #[case] status: u16,
    #[case] items: &str,
    #[case] unit: &str,
    #[case] outcome: &str,
) {
    let items = items.replace('@', &unit.repeat(((16 << 20) - 300) / unit.len()));
    let body = EMPTY_LIST.replace("[]", &format!("[{items}]"));
    std::thread::scope(|scope| {
        let server = Scripted::start(scope, |_, out: &mut dyn Write| respond(out, status, &body));
        let (output, mib) = cli("exec daemon --timeout 2m -- true")
            .env("KUBECONFIG", server.kubeconfig())
            .peak_memory();
        output.says(outcome);
        assert!(mib < 100, "{mib} MiB");
    });
}

#[rstest]
fn a_server_that_accepts_and_then_stalls_is_a_timeout(
    #[values("resolve", "apply --replace", "doctor", "rollout --wait 2s")] command: &str,
    #[values("http", "https")] scheme: &str,
) {
    std::thread::scope(|scope| {
        // It waits for the end of a plain request, which a TLS handshake never brings, and never answers.
        let server = Scripted::start(scope, |_, _| Ok(()));
        let kubeconfig = crate::edited(&server.kubeconfig(), |config| {
            config["clusters"][0]["cluster"] = json!({"server": format!("{scheme}://127.0.0.1:{}", server.port()), "insecure-skip-tls-verify": true});
        });
        cli(command)
            .arg("--timeout=1s")
            .env("KUBECONFIG", kubeconfig.path())
            .run()
            .exits(2)
            .says("[timed-out]");
    });
}

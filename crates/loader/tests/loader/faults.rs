use std::io::Write;
use std::time::{Duration, Instant};

use bootc_config_loader::{Code, Error, Loader, Resolved};
use bootc_config_testkit::{CONFIGS, Request, Scripted, cases, respond};
use serde_json::Value;

use crate::load;

const EMPTY: &str =
    r#"{"apiVersion": "node.bootc.dev/v1alpha1", "kind": "BootcOperatorConfigList", "items": []}"#;

/// The result, and how many requests it took.
fn against(
    loader: Loader,
    script: impl Fn(&Request, &mut dyn Write) -> std::io::Result<()> + Send + Sync,
) -> (Result<Resolved, Error>, usize) {
    std::thread::scope(|scope| {
        let server = Scripted::start(scope, script);
        let result = load(loader.kubeconfig(server.kubeconfig()));
        assert!(server.requests().iter().all(
            |request| request.method == "GET" && request.path == format!("{CONFIGS}?limit=500")
        ));
        (result, server.requests().len())
    })
}

fn code(result: Result<Resolved, Error>) -> Option<Code> {
    let fault = result.err()?.diagnostics().remove(0);
    assert!(fault.help.is_some());
    Some(fault.code)
}

#[test]
fn of_the_recorded_replies_only_a_403_is_retried() {
    let replies: Value = serde_json::from_str(&cases::file("list-replies.json")).unwrap();
    for (name, reply) in replies.as_object().unwrap() {
        let expected = match &**name {
            "empty" | "limit_2_page_2" => None,
            "missing_crd" | "missing_crd_but_group_served" | "get_missing_object" => {
                Some(Code::CrdMissing)
            }
            "missing_crd_no_permission" | "no_permission" | "no_token" => Some(Code::Forbidden),
            "bad_token" => Some(Code::Unauthenticated),
            _ => Some(Code::MultipleConfigs),
        };
        let (status, body) =
            (reply["status"].as_u64().unwrap() as u16, reply["body"].as_str().unwrap());
        let (result, requests) =
            against(Loader::new().retries(3), |_, out| respond(out, status, body));
        let tries = if expected == Some(Code::Forbidden) { 4 } else { 1 };
        assert_eq!((code(result), requests), (expected, tries), "{name}");
    }
}

#[test]
fn a_reply_that_is_no_list_never_gives_defaults() {
    let page = "<html><body>Sign in</body></html>";
    for (status, body, cause) in [
        (200, page, "HTML page"),
        (403, page, "HTML page"),
        (404, page, "HTML page"),
        (302, "", "status 302"),
        (204, "", "status 204"),
        (200, "", "not valid JSON"),
        (200, "{}", "no list of items"),
        (200, &EMPTY.replace("[]", "null"), "no list of items"),
        (200, &EMPTY.replace("BootcOperatorConfig", "Pod"), "not a list of configurations"),
    ] {
        let (result, requests) =
            against(Loader::new().retries(3), |_, out| respond(out, status, body));
        assert!(
            matches!(&result, Err(Error::Malformed { reason, .. }) if reason.contains(cause))
                && requests == 1,
            "{body}: {result:?}"
        );
    }
}

#[test]
fn a_reply_may_have_16_mib_and_no_more() {
    let padded = |size: usize| EMPTY.to_owned() + &" ".repeat(size - EMPTY.len());
    assert_eq!(code(against(Loader::new(), |_, out| respond(out, 200, &padded(16 << 20))).0), None);
    assert_eq!(
        code(against(Loader::new(), |_, out| respond(out, 200, &padded((16 << 20) + 1))).0),
        Some(Code::TooLarge)
    );
    let endless = |_: &Request, out: &mut dyn Write| {
        out.write_all(b"HTTP/1.1 200 OK\r\n\r\n")?;
        loop {
            out.write_all(&[b' '; 1 << 16])?;
        }
    };
    assert!(matches!(against(Loader::new(), endless).0, Err(Error::TooLarge)));
}

#[test]
fn overload_is_retried_only_when_asked_and_only_as_often() {
    for status in [429, 500, 503, 504] {
        let twice = |request: &Request, out: &mut dyn Write| {
            if request.number < 2 { respond(out, status, "busy") } else { respond(out, 200, EMPTY) }
        };
        for (retries, expected) in
            [(0, (Some(Code::Unavailable), 1)), (1, (Some(Code::Unavailable), 2)), (5, (None, 3))]
        {
            let (result, requests) = against(Loader::new().retries(retries), twice);
            assert_eq!((code(result), requests), expected, "{status}");
        }
    }
}

#[test]
fn a_second_page_means_several_configurations() {
    let page = EMPTY.replace(
        "[]",
        r#"[{"metadata": {"name": "a"}, "spec": {}}], "metadata": {"continue": "x"}"#,
    );
    let (result, requests) = against(Loader::new(), |_, out| respond(out, 200, &page));
    assert!(
        matches!(&result, Err(Error::Multiple { names, more: true, .. }) if names == &["a"])
            && requests == 1
    );
    assert!(result.unwrap_err().to_string().contains("more than 1: a, ..."));
}

#[test]
fn a_429_with_retry_after_is_honoured_by_default_but_not_for_ever() {
    let later = |seconds: u8, out: &mut dyn Write| {
        write!(out, "HTTP/1.1 429 X\r\nRetry-After: {seconds}\r\nContent-Length: 0\r\n\r\n")
    };
    let started = Instant::now();
    let (result, requests) = against(Loader::new(), |request, out| {
        if request.number == 0 { later(1, out) } else { respond(out, 200, EMPTY) }
    });
    assert_eq!((code(result), requests), (None, 2));
    assert!(started.elapsed() >= Duration::from_secs(1));
    let (result, requests) = against(Loader::new(), |_, out| later(0, out));
    assert_eq!((code(result), requests), (Some(Code::Unavailable), 11));
}

#[test]
fn a_wait_beyond_the_deadline_is_not_begun() {
    let later = |_: &Request, out: &mut dyn Write| {
        out.write_all(b"HTTP/1.1 429 X\r\nRetry-After: 3600\r\nContent-Length: 0\r\n\r\n")
    };
    let (result, requests) = against(Loader::new().retries(5), later);
    assert_eq!((code(result), requests), (Some(Code::Unavailable), 1));
}

#[test]
fn the_deadline_holds_through_silence_a_stalled_body_and_a_trickle() {
    let loader = || Loader::new().deadline(Duration::from_secs(1)).retries(3);
    for start in ["", "HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\n{"] {
        let (result, requests) = against(loader(), |_, out| out.write_all(start.as_bytes()));
        assert_eq!((code(result), requests), (Some(Code::TimedOut), 1));
    }
    let trickle = |_: &Request, out: &mut dyn Write| {
        out.write_all(b"HTTP/1.1 200 OK\r\n\r\n")?;
        loop {
            out.write_all(b" ")?;
            std::thread::sleep(Duration::from_millis(20));
        }
    };
    assert_eq!(code(against(loader(), trickle).0), Some(Code::TimedOut));
}

#[test]
fn a_broken_connection_is_retried_and_a_refused_one_is_named() {
    let garbled = |request: &Request, out: &mut dyn Write| {
        if request.number == 0 { out.write_all(b"?\r\n") } else { respond(out, 200, EMPTY) }
    };
    assert_eq!(code(against(Loader::new(), garbled).0), Some(Code::Unreachable));
    assert_eq!(code(against(Loader::new().retries(1), garbled).0), None);

    let closed = tempfile::NamedTempFile::new().unwrap();
    std::thread::scope(|scope| {
        std::fs::copy(Scripted::start(scope, |_, _| Ok(())).kubeconfig(), &closed).unwrap()
    });
    let error = load(Loader::new().kubeconfig(closed.path())).unwrap_err();
    assert!(
        matches!(error, Error::Unreachable { .. }) && error.to_string().contains("refused"),
        "{error}"
    );
}

#[test]
fn the_deadline_covers_a_credential_plugin_that_hangs() {
    std::thread::scope(|scope| {
        let server = Scripted::start(scope, |_, out| respond(out, 200, EMPTY));
        // It runs until the folder goes, so a loader that waited for it would take a minute.
        let folder = tempfile::tempdir().unwrap();
        let script = "for i in $(seq 600); do test -d $0 && sleep 0.1; done";
        let exec = serde_json::json!({"interactiveMode": "Never", "command": "sh", "args": ["-c", script, folder.path()]});
        let plugin = &format!(r#""exec": {exec}"#);
        let kubeconfig = std::fs::read_to_string(server.kubeconfig())
            .unwrap()
            .replace(r#""token":"any""#, plugin);
        std::fs::write(server.kubeconfig(), kubeconfig).unwrap();
        let loader = Loader::new().kubeconfig(server.kubeconfig()).deadline(Duration::from_secs(2));
        let started = Instant::now();
        let error = load(loader).unwrap_err();
        assert!(started.elapsed() < Duration::from_secs(30));
        assert!(
            matches!(error, Error::TimedOut { .. })
                && error.to_string().contains("plugin \"sh\" was still running"),
            "{error}"
        );
    });
}

//! The policy, beside a module that does nothing and beside Rego.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;

use bootc_config_host::{Policy, cluster_with};
use bootc_config_testkit::{PolicyServer, cases, find_tool, root};
use serde_json::{Value, json};

use crate::{race, ratio};

const MODULES: [(&str, &str); 3] = [
    ("ours", "annotated-policy.wasm"),
    ("nothing", "target/annotated-nothing.wasm"),
    ("rego", "target/annotated-rego.wasm"),
];

/// A recorded UPDATE that changes a period, with `pad` applied to both objects' metadata.
fn update(pad: impl Fn(&mut Value)) -> Value {
    let mut review: Value = serde_json::from_str(&cases::file("reviews/update.json")).unwrap();
    for side in ["object", "oldObject"] {
        pad(&mut review["request"][side]["metadata"]);
    }
    review
}

fn reviews() -> [(&'static str, Value, usize, Option<f64>); 3] {
    let text = |metadata: &mut Value| {
        metadata["annotations"] =
            json!({"note": "A line of a long note, \"quoted\".\n".repeat(6230)})
    };
    let keys = |metadata: &mut Value| {
        for index in 0..3500 {
            metadata["labels"][format!("example.com/label-{index}")] = json!("value");
            metadata["managedFields"][0]["fieldsV1"]["f:metadata"]["f:labels"]
                [format!("f:example.com/label-{index}")] = json!({});
        }
    };
    [
        ("", update(|_| ()), 5000, Some(1.08)),
        (" of text", update(text), 1000, None),
        (" of labels", update(keys), 500, None),
    ]
}

pub fn run() {
    let policies: Value = MODULES
        .iter()
        .map(|(name, file)| {
            (*name, json!({"module": format!("file://{}", root().join(file).display())}))
        })
        .collect();
    let server = find_tool("policy-server").map(|_| PolicyServer::alone(&policies));
    for (shape, review, rounds, goal) in reviews() {
        let work = format!("{} KB UPDATE{shape}", (review.to_string().len() + 500) / 1000);
        match &server {
            Some(server) => {
                let times = in_server(server, &review, rounds);
                ratio(
                    &format!("{work} in policy-server, beside nothing"),
                    times[0],
                    times[1],
                    goal,
                );
                ratio("The same, beside Rego", times[0], times[2], Some(1.0));
            }
            None => {
                let policies =
                    [0, 1].map(|index| Policy::load(&root().join(MODULES[index].1)).unwrap());
                let (request, cluster) =
                    (review["request"].to_string(), cluster_with(&["cluster"]));
                let times = race(rounds, 2, |index| {
                    assert!(
                        policies[index]
                            .validate(request.as_bytes(), b"{}", cluster.clone())
                            .unwrap()
                            .accepted
                    )
                });
                ratio(
                    &format!("{work} in the embedded host, beside nothing"),
                    times[0],
                    times[1],
                    goal,
                );
                println!("| The same, beside Rego | not run: policy-server is not on PATH | | |");
            }
        }
    }
}

/// Over one plain connection, so that the client adds as little as it can to both sides.
fn in_server(server: &PolicyServer, review: &Value, rounds: usize) -> Vec<std::time::Duration> {
    let mut connection = BufReader::new(TcpStream::connect(("127.0.0.1", server.port())).unwrap());
    connection.get_ref().set_nodelay(true).unwrap();
    let mut allows = |request: &str| {
        connection.get_mut().write_all(request.as_bytes()).unwrap();
        let head =
            connection.by_ref().lines().map(Result::unwrap).take_while(|line| !line.is_empty());
        let length =
            head.filter_map(|line| line.strip_prefix("content-length: ")?.parse().ok()).last();
        let mut body = vec![0; length.unwrap()];
        connection.read_exact(&mut body).unwrap();
        String::from_utf8(body).unwrap().contains(r#""allowed":true"#)
    };
    let requests = |review: &Value| {
        let body = review.to_string();
        let head = format!(
            "HTTP/1.1\r\nHost: bench\r\nContent-Type: application/json\r\nContent-Length: {}",
            body.len()
        );
        MODULES.map(|(name, _)| format!("POST /validate/{name} {head}\r\n\r\n{body}"))
    };
    // A peer that judged nothing would be no peer.
    let mut bad = review.clone();
    bad["request"]["object"]["spec"]["daemon"]["statusPollPeriodSeconds"] = json!(0);
    assert_eq!(requests(&bad).map(|request| allows(&request)), [false, true, false]);

    let requests = requests(review);
    race(rounds, requests.len(), |index| assert!(allows(&requests[index])))
}

//! A whole UPDATE through the API server, under each guard.

use bootc_config_testkit::{CONFIGS, Cluster, Crd, PolicyServer, find_tool, poll, root};
use serde_json::json;

use crate::{race, ratio};

pub fn run() {
    let has_server = find_tool("policy-server").is_some();
    // One cluster for each, so that they can take turns.
    let clusters: Vec<_> =
        (0..2 + usize::from(has_server)).map(|_| Cluster::with(Crd::Ours)).collect();
    let settings = json!({"requiredName": "cluster", "statusPollPeriodSeconds": {"min": 10}});
    clusters[1].deploy_admission_policy(&settings);
    let _server = clusters.get(2).map(|cluster| {
        cluster.deploy_policy();
        PolicyServer::enforcing(
            cluster,
            None,
            &format!("file://{}", root().join("annotated-policy.wasm").display()),
            settings,
        )
    });
    let update = |index: usize, seconds: u32| {
        clusters[index]
            .request(
                "admin",
                "PATCH",
                &format!("{CONFIGS}/cluster"),
                &json!({"spec": poll(seconds)}).to_string(),
            )
            .0
    };
    for (index, cluster) in clusters.iter().enumerate() {
        cluster.create("cluster", json!({}));
        // A guard that judged nothing would be no guard.
        assert_eq!(update(index, 9) == 200, index == 0);
    }
    let mut seconds = 10;
    let times = race(1000, clusters.len(), |index| {
        seconds += 1;
        assert_eq!(update(index, seconds), 200);
    });
    ratio(
        "An UPDATE under the ValidatingAdmissionPolicy, beside no guard",
        times[1],
        times[0],
        None,
    );
    match times.get(2) {
        Some(time) => ratio("An UPDATE under Kubewarden, beside no guard", *time, times[0], None),
        None => {
            println!("| An UPDATE under Kubewarden | not run: policy-server is not on PATH | | |")
        }
    }
}

//! The CronJob that runs `rollout`.

use bootc_config_testkit::{Cluster, Run, eventually, yaml_documents};
use rstest::rstest;
use serde_json::{Value, json};

use crate::chart::{RELEASED, template};

const ENABLED: &str = "rollout.enabled=true,rollout.image=a,kubewarden.enabled=false";

fn job(values: &str) -> Value {
    let objects = yaml_documents(&template(&format!("{ENABLED},{values}")).exits(0).stdout);
    let mut cron_job = objects.into_iter().find(|object| object["kind"] == "CronJob").unwrap();
    cron_job["spec"]["jobTemplate"]["spec"].take()
}

#[rstest]
#[case::no_wait("0", 0)]
#[case::minutes("10m", 600)]
#[case::several_units("1h30m15s", 5415)]
#[case::a_fraction("1.5h", 5400)]
#[case::milliseconds("2500ms", 2)]
#[case::more_than_a_million_seconds("1000h", 3_600_000)]
fn the_deadline_is_five_minutes_after_the_wait(#[case] wait: &str, #[case] seconds: u64) {
    let job = job(&format!("rollout.wait={wait}"));
    assert_eq!(job["activeDeadlineSeconds"], seconds + 300);
    assert_eq!(job["template"]["spec"]["containers"][0]["args"][2], format!("--wait={wait}"));
}

#[test]
fn the_pod_follows_the_values() {
    let pod = |values: &str| job(values)["template"]["spec"].take();
    let default = pod("enabled=true");
    assert_eq!(default["tolerations"][0]["key"], "node-role.kubernetes.io/control-plane");
    assert_eq!(default["containers"][0]["args"].as_array().unwrap().len(), 3);

    let own = pod(
        "rollout.force=true,rollout.nodeSelector.a=b,rollout.tolerations[0].operator=Exists,rollout.resources.limits.cpu=1",
    );
    assert_eq!(own["containers"][0]["args"][3], "--force");
    assert_eq!(
        json!([
            own["nodeSelector"],
            own["tolerations"],
            own["containers"][0]["resources"]["limits"]
        ]),
        json!([{"a": "b"}, [{"operator": "Exists"}], {"cpu": 1, "memory": "128Mi"}])
    );
}

#[test]
fn after_an_upgrade_with_the_old_values_its_pod_fits_a_quota_on_limits() {
    let cluster = Cluster::bare();
    let namespace = "/api/v1/namespaces/bootc-operator";
    cluster.kubectl("create namespace bootc-operator").ok();
    let amounts = |amount: [&str; 2]| json!({"limits.cpu": amount[0], "requests.cpu": amount[0], "limits.memory": amount[1], "requests.memory": amount[1]});
    let hard = amounts(["1", "256Mi"]);
    let quota = json!({"metadata": {"name": "a"}, "spec": {"hard": hard}});
    cluster.send("POST", &format!("{namespace}/resourcequotas"), &quota);
    // No controller runs to count what is used.
    let status = json!({"status": {"hard": hard, "used": amounts(["0", "0"])}});
    cluster.send("PATCH", &format!("{namespace}/resourcequotas/a/status"), &status);
    let start_pod = || {
        let get = "-n bootc-operator get cronjob bootc-config-rollout -o jsonpath={.spec.jobTemplate.spec.template.spec}";
        let pod = json!({"metadata": {"name": "a"}, "spec": cluster.kubectl(get).ok().json()});
        cluster.request("admin", "POST", &format!("{namespace}/pods?dryRun=All"), &pod.to_string())
    };

    cluster.tool("helm", &format!("install a {RELEASED} --set {ENABLED}")).ok();
    eventually("the quota refuses the old pod", || {
        start_pod().1.contains("must specify limits.cpu")
    });
    cluster.tool("helm", "upgrade a deploy/chart --reuse-values").ok();
    let (status, reply) = start_pod();
    assert_eq!(status, 201, "{reply}");
}

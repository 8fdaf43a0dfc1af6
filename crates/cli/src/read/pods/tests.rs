use rstest::rstest;
use serde_json::{Value, json};

use super::*;
use crate::judge::fixtures::{pinned, search};
use crate::snapshot::{DAEMON, RESTARTED_FOR};

fn read(edit: impl FnOnce(&mut Value)) -> Option<Pod> {
    let template = search(DAEMON, Vec::new()).workloads.remove(0).template;
    let own = json!({"name": "daemon", "command": template.command.words, "env": [{"name": PINNED_VARIABLE, "value": "/a"}]});
    let init =
        json!({"state": {"terminated": {"exitCode": 0, "message": pinned(None).to_string()}}});
    let mut pod = json!({
        "metadata": {"annotations": {RESTARTED_FOR: "a", RESTARTED_AT: "b"}},
        "spec": {"containers": [{"name": "sidecar"}, own]},
        "status": {"initContainerStatuses": [init], "containerStatuses": [{"name": "daemon"}]},
    });
    edit(&mut pod);
    Object::deserialize(pod).unwrap().pod(&template)
}

fn ended(code: i32, reason: &str) -> Value {
    json!({"terminated": {"exitCode": code, "reason": reason, "message": "panic: a\nstack"}})
}

#[rstest]
#[case::a_crash(ended(2, "Error"), json!({}), Some("panic: a"))]
#[case::a_crash_loop(json!({"waiting": {"reason": "CrashLoopBackOff"}}), ended(137, "Error"), Some("panic: a"))]
#[case::out_of_memory(ended(137, "OOMKilled"), json!({}), Some("OOMKilled"))]
#[case::a_reboot(ended(255, "Unknown"), json!({}), None)]
#[case::a_reboot_that_lost_the_container(ended(137, "ContainerStatusUnknown"), json!({}), None)]
#[case::a_shutdown(ended(143, "Error"), json!({}), None)]
#[case::a_back_off_after_a_reboot(json!({"waiting": {"reason": "CrashLoopBackOff"}}), ended(255, "Unknown"), None)]
fn a_reboot_is_no_crash(#[case] state: Value, #[case] last: Value, #[case] cause: Option<&str>) {
    let status = json!({"name": "daemon", "state": state, "lastState": last});
    match read(|pod| pod["status"]["containerStatuses"][0] = status).unwrap().state {
        State::Crashing(crash) => assert_eq!(crash.cause, Some(Ok(cause.unwrap().into()))),
        State::Pending { is_failing, .. } => assert_eq!((cause, is_failing), (None, false)),
        other => panic!("{other:?}"),
    }
}

#[rstest]
#[case::as_the_component_has_it(|_: &mut Value| {}, true)]
#[case::an_overlay_dropped_the_variable(|pod: &mut Value| pod["spec"]["containers"][1]["env"] = json!([]), false)]
#[case::another_cluster_is_read(|pod: &mut Value| pod["spec"]["containers"][1]["args"] = json!(["--kubeconfig=a"]), false)]
#[case::exec_was_removed(|pod: &mut Value| pod["spec"]["containers"][1]["command"] = json!(["daemon"]), false)]
#[case::the_init_container_failed(|pod: &mut Value| pod["status"]["initContainerStatuses"][0]["state"]["terminated"]["exitCode"] = 1.into(), false)]
fn the_message_counts_only_if_exec_takes_the_pinned_values(
    #[case] edit: fn(&mut Value),
    #[case] counts: bool,
) {
    let pod = read(edit).unwrap();
    assert_eq!(pod.pinned.is_some(), counts);
    assert_eq!([pod.restarted_for, pod.restarted_at], ["a", "b"].map(|it| Some(it.into())));
}

#[test]
fn an_evicted_pod_is_left_out() {
    assert!(read(|pod| pod["status"]["phase"] = "Failed".into()).is_none());
}

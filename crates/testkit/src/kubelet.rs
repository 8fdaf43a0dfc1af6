//! Plays the scheduler and the kubelet: it runs each pod's containers as their spec says, in a
//! sandbox, and reports what a real kubelet would.

use std::collections::{HashMap, HashSet};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::pod::with_system;
use crate::{Cluster, Output, Run, ago, tool};

pub(crate) const NODES: [&str; 3] = ["node-0", "node-1", "node-2"];
/// How long a container waits after a crash, and after a reboot.
const BACK_OFF: Duration = Duration::from_secs(3);

#[derive(Default)]
pub(crate) struct Kubelet {
    pub(crate) logs: Mutex<HashMap<String, String>>,
    pub(crate) fails_logs: AtomicBool,
    pub(crate) in_flight: AtomicUsize,
    pub(crate) most_in_flight: AtomicUsize,
    pub(crate) program: Mutex<String>,
    pub(crate) silent: Mutex<HashSet<String>>,
    pub(crate) is_stopped: AtomicBool,
    sandboxes: Mutex<HashMap<String, Sandbox>>,
    tokens: Mutex<HashMap<String, String>>,
}

/// What a node keeps of one pod.
struct Sandbox {
    node: String,
    /// The `emptyDir`, which survives a reboot.
    volume: TempDir,
    /// The init container's message, once it has succeeded since the last boot.
    message: Option<String>,
    starts: u32,
    last_state: Value,
    /// When its containers are next to be started.
    due: Option<Instant>,
    /// A status that the API server has yet to take.
    status: Option<Value>,
    is_booting: bool,
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn words(list: &Value) -> impl Iterator<Item = &str> {
    list.as_array().into_iter().flatten().map(text)
}

fn status(pod: &Value, is_ready: bool, init: Value, mut main: Value) -> Value {
    let spec = &pod["spec"];
    main["name"] = spec["containers"][0]["name"].clone();
    let init = spec["initContainers"].get(0).map(|container| {
        json!([{"name": container["name"], "state": init["state"], "lastState": init["lastState"]}])
    });
    let ready = json!({"type": "Ready", "status": if is_ready { "True" } else { "False" }, "lastTransitionTime": ago(0)});
    json!({"phase": "Running", "conditions": [ready], "initContainerStatuses": init, "containerStatuses": [main]})
}

fn completed(message: &str) -> Value {
    json!({"state": {"terminated": {"exitCode": 0, "reason": "Completed", "message": message}}})
}

/// The status of a pod that has been well for an hour.
pub(crate) fn running(pod: &Value, message: &str) -> Value {
    status(pod, true, completed(message), json!({"state": {"running": {"startedAt": ago(3600)}}}))
}

impl Kubelet {
    pub(crate) fn reboot(&self, node: &str) {
        for sandbox in self.sandboxes.lock().unwrap().values_mut().filter(|it| it.node == node) {
            sandbox.last_state = json!({"terminated": {"exitCode": 255, "reason": "Unknown"}});
            (sandbox.message, sandbox.due, sandbox.is_booting) = (None, None, true);
        }
    }

    pub(crate) fn is_booting(&self) -> bool {
        self.sandboxes.lock().unwrap().values().any(|sandbox| sandbox.is_booting)
    }

    /// A controller may delete a pod at any moment, and the API server may be away, so a failed
    /// request here is no fault. The next round makes it again.
    pub(crate) fn sync(&self, cluster: &Cluster) {
        let request = |method, path: &str, body: &str| {
            cluster
                .try_request("admin", method, path, body)
                .ok()
                .filter(|(status, _)| *status < 300)
        };
        let Some((_, list)) = request("GET", "/api/v1/pods", "") else { return };
        let list: Value = serde_json::from_str(&list).unwrap();
        let (pods, mut sandboxes) =
            (list["items"].as_array().unwrap(), self.sandboxes.lock().unwrap());
        sandboxes.retain(|uid, _| pods.iter().any(|pod| pod["metadata"]["uid"] == **uid));
        for pod in pods {
            let (metadata, node) = (&pod["metadata"], text(&pod["spec"]["nodeName"]));
            let path = format!(
                "/api/v1/namespaces/{}/pods/{}",
                text(&metadata["namespace"]),
                text(&metadata["name"])
            );
            if self.silent.lock().unwrap().contains(node) {
                continue;
            }
            if metadata["deletionTimestamp"].is_string() {
                request("DELETE", &format!("{path}?gracePeriodSeconds=0"), "");
            } else if node.is_empty() {
                let wanted = pod.pointer("/spec/affinity/nodeAffinity/requiredDuringSchedulingIgnoredDuringExecution/nodeSelectorTerms/0/matchFields/0/values/0");
                let binding = json!({"metadata": {"name": metadata["name"]}, "target": {"name": wanted.unwrap_or(&json!(NODES[0]))}});
                request("POST", &format!("{path}/binding"), &binding.to_string());
            } else {
                let sandbox =
                    sandboxes.entry(text(&metadata["uid"]).into()).or_insert_with(|| Sandbox {
                        node: node.into(),
                        volume: tempfile::tempdir().unwrap(),
                        message: None,
                        starts: 0,
                        last_state: json!({}),
                        due: Some(Instant::now()),
                        status: None,
                        is_booting: false,
                    });
                self.tend(cluster, pod, sandbox);
                let report = |status: &mut Value| {
                    request(
                        "PATCH",
                        &format!("{path}/status"),
                        &json!({"status": status}).to_string(),
                    )
                };
                sandbox.status.take_if(|status| report(status).is_some());
                sandbox.is_booting &= sandbox.message.is_none() || sandbox.status.is_some();
            }
        }
    }

    fn tend(&self, cluster: &Cluster, pod: &Value, sandbox: &mut Sandbox) {
        let waiting = |reason: &str| json!({"waiting": {"reason": reason}});
        if sandbox.is_booting && sandbox.due.is_none() && sandbox.message.is_none() {
            let gone = json!({"state": sandbox.last_state, "restartCount": sandbox.starts - 1});
            sandbox.status = Some(status(pod, false, json!({"state": {"running": {}}}), gone));
            sandbox.due = Some(Instant::now() + BACK_OFF);
        }
        if sandbox.due.take_if(|due| *due <= Instant::now()).is_none() {
            return;
        }
        if sandbox.message.is_none() {
            match pod["spec"]["initContainers"]
                .get(0)
                .map(|init| self.start(cluster, pod, init, sandbox))
            {
                Some((output, ended)) if output.code != 0 => {
                    let init = json!({"state": waiting("CrashLoopBackOff"), "lastState": ended});
                    sandbox.status = Some(status(
                        pod,
                        false,
                        init,
                        json!({"state": waiting("PodInitializing")}),
                    ));
                    return sandbox.due = Some(Instant::now() + BACK_OFF);
                }
                init => {
                    sandbox.message = Some(
                        init.map(|(_, it)| text(&it["terminated"]["message"]).into())
                            .unwrap_or_default(),
                    )
                }
            }
        }
        let (output, ended) = self.start(cluster, pod, &pod["spec"]["containers"][0], sandbox);
        self.logs.lock().unwrap().insert(text(&pod["metadata"]["name"]).into(), output.stderr);
        let state = if [0, 99].contains(&output.code) {
            json!({"running": {"startedAt": ago(0)}})
        } else {
            (sandbox.last_state, sandbox.due) = (ended, Some(Instant::now() + BACK_OFF));
            waiting("CrashLoopBackOff")
        };
        let main = json!({"state": state, "lastState": sandbox.last_state, "restartCount": sandbox.starts});
        sandbox.status =
            Some(status(pod, output.code == 0, completed(sandbox.message.as_ref().unwrap()), main));
        sandbox.starts += 1;
    }

    /// Runs one container to its end, and gives its terminated state.
    fn start(
        &self,
        cluster: &Cluster,
        pod: &Value,
        container: &Value,
        sandbox: &Sandbox,
    ) -> (Output, Value) {
        let (namespace, account) =
            (text(&pod["metadata"]["namespace"]), text(&pod["spec"]["serviceAccountName"]));
        let mut tokens = self.tokens.lock().unwrap();
        let token =
            tokens.entry(account.into()).or_insert_with(|| cluster.token(namespace, account));
        let (mut command, message) =
            (cluster.pod_with_token(namespace, token), tempfile::NamedTempFile::new().unwrap());
        with_system(&mut command)
            .arg("--bind")
            .arg(message.path())
            .arg(text(&container["terminationMessagePath"]));
        for mount in container["volumeMounts"].as_array().into_iter().flatten() {
            let how = if mount["readOnly"] == true { "--ro-bind" } else { "--bind" };
            command.arg(how).arg(sandbox.volume.path()).arg(text(&mount["mountPath"]));
        }
        for variable in container["env"].as_array().into_iter().flatten() {
            command.args(["--setenv", text(&variable["name"]), text(&variable["value"])]);
        }
        command
            .arg("--ro-bind")
            .arg(tool("bootc-config").get_program())
            .arg("/usr/local/bin/bootc-config");
        let program = format!("/operator/{}", text(&container["name"]));
        command.args([
            "--perms",
            "755",
            "--ro-bind-data",
            "0",
            &program,
            "--setenv",
            "PATH",
            "/operator:/usr/bin:/bin",
        ]);
        command
            .args(["--remount-ro", "/"])
            .args(words(&container["command"]))
            .args(words(&container["args"]));
        let output = command.feed(format!("#!/bin/sh\n{}\n", self.program.lock().unwrap()));
        let mut message = std::fs::read_to_string(message).unwrap();
        if message.is_empty()
            && output.code != 0
            && container["terminationMessagePolicy"] == "FallbackToLogsOnError"
        {
            message.clone_from(&output.stderr);
        }
        message.truncate(message.floor_char_boundary(4096));
        let ended =
            json!({"terminated": {"exitCode": output.code, "reason": "Error", "message": message}});
        (output, ended)
    }
}

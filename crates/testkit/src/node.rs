//! Stands in for nodes: it serves pods' logs as a kubelet does, and can run each pod's `exec`.

use std::collections::HashMap;
use std::process::{Child, Stdio};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::thread::Scope;
use std::time::Duration;

use serde_json::{Value, json};

use crate::{Cluster, Run, Scripted, respond};

const NAMES: [&str; 3] = ["node-0", "node-1", "node-2"];

/// What a pod's container is doing.
#[derive(Clone, Copy)]
pub enum PodState {
    /// It waits for its image.
    Pending,
    /// It is up.
    Running,
    /// It has exited, and waits to start again.
    Crashing,
}

#[derive(Default)]
struct State {
    logs: Mutex<HashMap<String, String>>,
    in_flight: AtomicUsize,
    most_in_flight: AtomicUsize,
    /// The script that stands in for the operator.
    program: Mutex<String>,
    stopped: AtomicBool,
}

/// Three nodes.
pub struct Nodes<'s> {
    cluster: &'s Cluster,
    state: Arc<State>,
    _kubelet: Scripted,
}

/// The real kube-controller-manager, and the loop that plays the kubelet. Both end when it is dropped.
pub struct Controllers {
    child: Child,
    state: Arc<State>,
}

impl<'s> Nodes<'s> {
    /// Registers the nodes.
    pub fn start(scope: &'s Scope<'s, '_>, cluster: &'s Cluster) -> Self {
        let state = Arc::<State>::default();
        let served = state.clone();
        let kubelet = Scripted::listen(scope, Some(&cluster.tls), move |request, out| {
            served.most_in_flight.fetch_max(served.in_flight.fetch_add(1, SeqCst) + 1, SeqCst);
            // Long enough for requests to overlap.
            std::thread::sleep(Duration::from_millis(20));
            let log =
                served.logs.lock().unwrap().get(request.path.split('/').nth(3).unwrap()).cloned();
            served.in_flight.fetch_sub(1, SeqCst);
            respond(
                out,
                if log.is_some() { 200 } else { 404 },
                log.as_deref().unwrap_or("no such container"),
            )
        });
        let status = json!({"addresses": [{"type": "InternalIP", "address": "127.0.0.1"}], "daemonEndpoints": {"kubeletEndpoint": {"Port": kubelet.port()}}});
        for name in NAMES {
            cluster.send(
                "POST",
                "/api/v1/nodes",
                &json!({"metadata": {"name": name}, "status": status}),
            );
            cluster.send(
                "PATCH",
                &format!("/api/v1/nodes/{name}"),
                &json!({"spec": {"taints": null}}),
            );
        }
        Self { cluster, state, _kubelet: kubelet }
    }

    /// Makes a pod of `component` that has this log, or else none that can be read.
    pub fn add_pod(
        &self,
        namespace: &str,
        name: &str,
        component: &str,
        state: PodState,
        log: Option<&str>,
    ) {
        let labels = json!({"app.kubernetes.io/name": "bootc-operator", "app.kubernetes.io/component": component});
        // As large as a real one, with its managed fields.
        let metadata =
            json!({"name": name, "labels": labels, "annotations": {"padding": "x".repeat(8000)}});
        let container =
            json!({"name": if component == "daemon" { "daemon" } else { "manager" }, "image": "a"});
        let pod = json!({"metadata": metadata, "spec": {"nodeName": NAMES[0], "containers": [container]}});
        let pod = self.cluster.send("POST", &format!("/api/v1/namespaces/{namespace}/pods"), &pod);
        report(self.cluster, &self.state, &pod, state, log);
    }

    /// Makes many daemon pods that run with this log.
    pub fn add_fleet(&self, count: usize, log: &str) {
        std::thread::scope(|scope| {
            for lane in 0..8 {
                let names = (lane..count).step_by(8).map(|index| format!("fleet-{index}"));
                scope.spawn(move || {
                    names.for_each(|name| {
                        self.add_pod(
                            "bootc-operator",
                            &name,
                            "daemon",
                            PodState::Running,
                            Some(log),
                        )
                    })
                });
            }
        });
    }

    /// The most requests for logs that were open at once.
    pub fn most_in_flight(&self) -> usize {
        self.state.most_in_flight.load(SeqCst)
    }

    /// Sets the shell script that later pods run behind `exec`. It gets the flags as `$@`.
    pub fn set_program(&self, script: &str) {
        *self.state.program.lock().unwrap() = script.into();
    }

    /// Starts Kubernetes' own controllers for workloads, and runs each pod that they make.
    pub fn run(&self, scope: &'s Scope<'s, '_>) -> Controllers {
        let options = "--controllers=deployment,replicaset,daemonset --leader-elect=false --secure-port=0 --kubeconfig";
        let mut manager = self.cluster.tool("kube-controller-manager", options);
        let child = manager
            .arg(self.cluster.kubeconfig("admin"))
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let (cluster, state) = (self.cluster, self.state.clone());
        scope.spawn(move || {
            while !state.stopped.load(SeqCst) {
                for pod in
                    cluster.send("GET", "/api/v1/pods", &Value::Null)["items"].as_array().unwrap()
                {
                    tend(cluster, &state, pod);
                }
                std::thread::sleep(Duration::from_millis(100));
            }
        });
        Controllers { child, state: self.state.clone() }
    }
}

impl Drop for Controllers {
    fn drop(&mut self) {
        self.state.stopped.store(true, SeqCst);
        self.child.kill().and_then(|()| self.child.wait()).unwrap();
    }
}

fn path_of(pod: &Value) -> String {
    format!(
        "/api/v1/namespaces/{}/pods/{}",
        pod["metadata"]["namespace"].as_str().unwrap(),
        pod["metadata"]["name"].as_str().unwrap()
    )
}

/// A controller may delete the pod at any moment, so a failed request here is no fault.
fn tend(cluster: &Cluster, state: &State, pod: &Value) {
    let (path, spec) = (path_of(pod), &pod["spec"]);
    if pod["metadata"]["deletionTimestamp"].is_string() {
        cluster.request("admin", "DELETE", &format!("{path}?gracePeriodSeconds=0"), "");
    } else if spec["nodeName"].is_null() {
        let wanted = spec.pointer("/affinity/nodeAffinity/requiredDuringSchedulingIgnoredDuringExecution/nodeSelectorTerms/0/matchFields/0/values/0");
        let binding = json!({"metadata": {"name": pod["metadata"]["name"]}, "target": {"name": wanted.unwrap_or(&json!(NAMES[0]))}});
        cluster.request("admin", "POST", &format!("{path}/binding"), &binding.to_string());
    } else if pod["status"]["containerStatuses"].is_null() {
        let words = |key: &str| {
            spec["containers"][0][key]
                .as_array()
                .into_iter()
                .flatten()
                .map(|word| word.as_str().unwrap())
        };
        let wrapper: Vec<_> = words("command").take_while(|word| *word != "--").collect();
        let program = format!("#!/bin/sh\n{}\n", state.program.lock().unwrap());
        let mut sandbox = cluster.pod_with_binary(
            pod["metadata"]["namespace"].as_str().unwrap(),
            spec["serviceAccountName"].as_str().unwrap(),
        );
        sandbox.args(["--perms", "755", "--ro-bind-data", "0", "/program", "--remount-ro", "/"]);
        let output =
            sandbox.args(wrapper).args(["--", "/program"]).args(words("args")).feed(program);

        report(
            cluster,
            state,
            pod,
            if output.code == 0 { PodState::Running } else { PodState::Crashing },
            Some(&output.stderr),
        );
    }
}

fn report(cluster: &Cluster, shared: &State, pod: &Value, state: PodState, log: Option<&str>) {
    shared
        .logs
        .lock()
        .unwrap()
        .extend(log.map(|log| (pod["metadata"]["name"].as_str().unwrap().into(), log.into())));
    let (phase, ready, state) = match state {
        PodState::Pending => {
            ("Pending", "False", json!({"waiting": {"reason": "ImagePullBackOff"}}))
        }
        PodState::Running => ("Running", "True", json!({"running": {}})),
        PodState::Crashing => {
            ("Running", "False", json!({"waiting": {"reason": "CrashLoopBackOff"}}))
        }
    };
    let container = json!({"name": pod["spec"]["containers"][0]["name"], "state": state});
    let status = json!({"phase": phase, "conditions": [{"type": "Ready", "status": ready}], "containerStatuses": [container]});
    cluster.request(
        "admin",
        "PATCH",
        &format!("{}/status", path_of(pod)),
        &json!({"status": status}).to_string(),
    );
}

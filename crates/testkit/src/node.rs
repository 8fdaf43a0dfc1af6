//! Three stand-in nodes, which serve logs, reboot and go silent, under Kubernetes' own controllers.

use std::process::{Child, Stdio};
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::thread::Scope;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use serde_json::{Value, json};

use crate::kubelet::{Kubelet, NODES, running};
use crate::{Cluster, Scripted, respond};

/// The time so many seconds ago, as Kubernetes writes it.
pub fn ago(seconds: i64) -> String {
    let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_secs().cast_signed();
    format!("{:?}", chrono::DateTime::from_timestamp(now - seconds, 0).unwrap())
}

/// `node-0` to `node-2`. The controller runs on the first.
pub struct Nodes<'s> {
    cluster: &'s Cluster,
    kubelet: Arc<Kubelet>,
    server: Scripted,
}

/// The real kube-controller-manager, and the loop that plays the kubelet. Both end when it is dropped.
pub struct Controllers {
    child: Child,
    kubelet: Arc<Kubelet>,
}

impl<'s> Nodes<'s> {
    /// Registers the nodes.
    pub fn start(scope: &'s Scope<'s, '_>, cluster: &'s Cluster) -> Self {
        let kubelet = Arc::<Kubelet>::default();
        let served = kubelet.clone();
        let server = Scripted::listen(scope, Some(&cluster.tls), move |request, out| {
            served.most_in_flight.fetch_max(served.in_flight.fetch_add(1, SeqCst) + 1, SeqCst);
            // Long enough for requests to overlap.
            std::thread::sleep(Duration::from_millis(20));
            let log =
                served.logs.lock().unwrap().get(request.path.split('/').nth(3).unwrap()).cloned();
            served.in_flight.fetch_sub(1, SeqCst);
            match log {
                _ if served.fails_logs.load(SeqCst) => {
                    respond(out, 500, "the runtime is not answering")
                }
                Some(log) => respond(out, 200, &log),
                None => respond(out, 404, "no such container"),
            }
        });
        let status = json!({"addresses": [{"type": "InternalIP", "address": "127.0.0.1"}], "daemonEndpoints": {"kubeletEndpoint": {"Port": server.port()}}});
        let nodes = Self { cluster, kubelet, server };
        for name in NODES {
            cluster.send(
                "POST",
                "/api/v1/nodes",
                &json!({"metadata": {"name": name}, "status": status}),
            );
            nodes.taint(name, Value::Null);
            nodes.set_ready(name, "True");
        }
        nodes
    }

    /// Replaces the taints of a node.
    pub fn taint(&self, node: &str, taints: Value) {
        self.cluster.send(
            "PATCH",
            &format!("/api/v1/nodes/{node}"),
            &json!({"spec": {"taints": taints}}),
        );
    }

    fn set_ready(&self, node: &str, status: &str) {
        let conditions = json!([{"type": "Ready", "status": status, "lastTransitionTime": ago(0)}]);
        self.cluster.send(
            "PATCH",
            &format!("/api/v1/nodes/{node}/status"),
            &json!({"status": {"conditions": conditions}}),
        );
    }

    /// The node stops reporting. Its pods stay as they last were, even when they are deleted.
    pub fn go_silent(&self, node: &str) {
        self.kubelet.silent.lock().unwrap().insert(node.into());
        self.set_ready(node, "Unknown");
    }

    /// The node comes up from a reboot, and returns once each of its pods has started again.
    pub fn boot(&self, node: &str) {
        self.kubelet.reboot(node);
        self.kubelet.silent.lock().unwrap().remove(node);
        self.set_ready(node, "True");
        crate::eventually("the node's pods have started again", || !self.kubelet.is_booting());
    }

    /// Every log loses its start.
    pub fn rotate_logs(&self) {
        self.kubelet
            .logs
            .lock()
            .unwrap()
            .values_mut()
            .for_each(|log| *log = "a later line\n".into());
    }

    /// Whether a request for a log gets a 500.
    pub fn fail_logs(&self, fails: bool) {
        self.kubelet.fails_logs.store(fails, SeqCst);
    }

    /// How many logs have been asked for.
    pub fn log_requests(&self) -> usize {
        self.server.requests().len()
    }

    /// The most requests for logs that were open at once.
    pub fn most_in_flight(&self) -> usize {
        self.kubelet.most_in_flight.load(SeqCst)
    }

    /// Sets the shell script that later containers run in the operator's place, with its flags as
    /// `$@`. Exit 0 stands for a program that runs, 99 for one that is never Ready, and any other for a crash.
    pub fn set_program(&self, script: &str) {
        *self.kubelet.program.lock().unwrap() = script.into();
    }

    /// Makes running pods of the DaemonSet, with no controller. `message` is that of their init container.
    pub fn add_daemons(&self, prefix: &str, count: usize, message: &str, log: &str) {
        let set = "/apis/apps/v1/namespaces/bootc-operator/daemonsets/bootc-operator-daemon";
        let mut pod = self.cluster.send("GET", set, &Value::Null)["spec"]["template"].take();
        // As large as a real one, with its managed fields.
        pod["metadata"]["annotations"]["padding"] = "x".repeat(6000).into();
        pod["spec"]["nodeName"] = NODES[0].into();
        let status = json!({"status": running(&pod, message)});
        let add = |name: String| {
            let (all, mut pod) = ("/api/v1/namespaces/bootc-operator/pods", pod.clone());
            pod["metadata"]["name"] = name.clone().into();
            self.cluster.send("POST", all, &pod);
            self.cluster.send("PATCH", &format!("{all}/{name}/status"), &status);
            self.kubelet.logs.lock().unwrap().insert(name, log.into());
        };
        std::thread::scope(|scope| {
            for lane in 0..8 {
                let names = (lane..count).step_by(8).map(|index| format!("{prefix}-{index}"));
                scope.spawn(|| names.for_each(add));
            }
        });
    }

    /// Starts Kubernetes' own controllers for workloads, and runs each pod that they make.
    pub fn run(&self, scope: &'s Scope<'s, '_>) -> Controllers {
        let options = "--controllers=deployment,replicaset,daemonset --leader-elect=false --secure-port=0 --kubeconfig";
        let mut manager = self.cluster.tool("kube-controller-manager", options);
        manager.arg(self.cluster.kubeconfig("admin")).stdout(Stdio::null()).stderr(Stdio::null());
        let (cluster, kubelet) = (self.cluster, self.kubelet.clone());
        scope.spawn(move || {
            while !kubelet.is_stopped.load(SeqCst) {
                kubelet.sync(cluster);
                std::thread::sleep(Duration::from_millis(150));
            }
        });
        Controllers { child: manager.spawn().unwrap(), kubelet: self.kubelet.clone() }
    }
}

impl Drop for Controllers {
    fn drop(&mut self) {
        self.kubelet.is_stopped.store(true, SeqCst);
        self.child.kill().and_then(|()| self.child.wait()).unwrap();
    }
}

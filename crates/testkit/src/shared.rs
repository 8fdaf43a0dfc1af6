//! Lends clusters to one test after another, since each takes seconds to start.

use std::ops::Deref;
use std::process::{Child, Stdio};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use crate::{Cluster, Crd, Run, eventually, shell};

static IDLE: Mutex<Vec<Pooled>> = Mutex::new(Vec::new());

struct Pooled {
    crd: Crd,
    cluster: Arc<Cluster>,
    /// A static is never dropped, so this stops the servers when our end of its pipe closes.
    _janitor: Child,
}

/// A cluster that is this test's until it is dropped. The test must leave the CRD as it is.
pub struct Shared(Option<Pooled>);

impl Cluster {
    /// A cluster as [`Cluster::with`] gives it, which an earlier test may have used.
    pub fn shared(crd: Crd) -> Shared {
        let mut idle = IDLE.lock().unwrap();
        let used = idle.iter().position(|pooled| pooled.crd == crd).map(|index| idle.remove(index));
        drop(idle);
        used.iter().for_each(|pooled| pooled.cluster.reset());
        Shared(used.or_else(|| {
            let cluster = Arc::new(Cluster::with(crd));
            let janitor = shell(r#"cat; kill -KILL "$@"; sleep 1; rm -rf "$0""#)
                .arg(cluster.folder())
                .args(cluster.process_ids().map(|id| id.to_string()))
                .stdin(Stdio::piped())
                .stdout(Stdio::null())
                .stderr(Stdio::null())
                .spawn();
            Some(Pooled { crd, cluster, _janitor: janitor.unwrap() })
        }))
    }

    fn reset(&self) {
        for plural in [
            "validatingwebhookconfigurations",
            "validatingadmissionpolicybindings",
            "validatingadmissionpolicies",
        ] {
            self.delete_all("/apis/admissionregistration.k8s.io/v1", plural);
        }
        eventually("no policy is called", || {
            !self.probe().contains("denied") && !self.probe().contains("webhook")
        });
        for object in self.configs() {
            self.patch(
                object["metadata"]["name"].as_str().unwrap(),
                json!({"metadata": {"finalizers": null}}),
            );
        }
        self.clear();
        for (group, plurals) in [
            (
                "/apis/rbac.authorization.k8s.io/v1",
                &["clusterrolebindings", "clusterroles", "rolebindings", "roles"][..],
            ),
            ("/apis/apps/v1", &["deployments", "daemonsets", "replicasets", "controllerrevisions"]),
            ("/apis/batch/v1", &["cronjobs", "jobs"]),
            ("/api/v1", &["pods", "nodes", "resourcequotas"]),
        ] {
            plurals.iter().for_each(|plural| self.delete_all(group, plural));
        }
        let crds = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
        let others =
            format!("{crds}?fieldSelector=metadata.name!=bootcoperatorconfigs.node.bootc.dev");
        // One by one, since deleting the collection would leave their objects behind.
        eventually("other CRDs are gone", || {
            let list = self.send("GET", &others, &Value::Null);
            let names = list["items"]
                .as_array()
                .unwrap()
                .iter()
                .map(|crd| crd["metadata"]["name"].as_str().unwrap());
            names.map(|name| self.request("admin", "DELETE", &format!("{crds}/{name}"), "")).count()
                == 0
        });
        self.kubectl("create --validate=false -f deploy/rbac.yaml --save-config").ok();
        eventually("the workloads may list", || self.verbs("daemon") == ["list"]);
    }

    /// Deletes all of one resource, in every namespace, but for Kubernetes' own.
    pub(crate) fn delete_all(&self, group: &str, plural: &str) {
        let query = "labelSelector=!kubernetes.io/bootstrapping&limit=500";
        let (status, list) = self.request("admin", "GET", &format!("{group}/{plural}?{query}"), "");
        assert_eq!(status, 200, "{list}");
        for object in serde_json::from_str::<Value>(&list).unwrap()["items"].as_array().unwrap() {
            let [namespace, name] =
                ["namespace", "name"].map(|key| object["metadata"][key].as_str());
            let scope = namespace.map(|name| format!("/namespaces/{name}")).unwrap_or_default();
            let path = format!("{group}{scope}/{plural}/{}", name.unwrap());
            self.send(
                "DELETE",
                &path,
                &json!({"gracePeriodSeconds": 0, "propagationPolicy": "Background"}),
            );
        }
    }
}

impl Deref for Shared {
    type Target = Arc<Cluster>;

    fn deref(&self) -> &Arc<Cluster> {
        &self.0.as_ref().unwrap().cluster
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        IDLE.lock().unwrap().extend(self.0.take());
    }
}

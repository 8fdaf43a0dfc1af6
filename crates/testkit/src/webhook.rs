//! Puts a policy in the API server's path, as Kubewarden's controller would.

use std::thread::Scope;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};

use crate::{
    CONFIGS, Cluster, Run, Scripted, config, eventually, respond, root, tool, yaml_documents,
};

const WEBHOOK: &str = "clusterwide-bootc-config";
pub(crate) const FLAGS_POLICY: &str = "bootc-config-flags";

impl Cluster {
    /// Registers a server as the policy of `deploy/policy.yaml`.
    pub(crate) fn register_webhook(&self, port: u16) {
        self.register("bootc-config", &shipped_policy(), port);
        eventually("the webhook is called", || {
            self.probe_for("kubewarden").contains("denied the request")
        });
    }

    /// Registers a server as the chart's policy for flags.
    pub fn register_flags_webhook(&self, port: u16) {
        self.register(FLAGS_POLICY, &flags_policy(), port);
        let labels = json!({"app.kubernetes.io/name": "bootc-operator", "app.kubernetes.io/component": "daemon"});
        let container = json!({"name": "daemon", "image": "a", "args": ["--bootc-poll-interval"]});
        let template = json!({"metadata": {"labels": labels}, "spec": {"containers": [container]}});
        let spec = json!({"selector": {"matchLabels": labels}, "template": template});
        let trial = json!({"metadata": {"name": "trial"}, "spec": spec}).to_string();
        let path = "/apis/apps/v1/namespaces/default/daemonsets?dryRun=All";
        eventually("the webhook is called", || {
            self.request("admin", "POST", path, &trial).1.contains("denied the request")
        });
    }

    /// With the scope and the failure policy of a ClusterAdmissionPolicy's `spec`.
    fn register(&self, policy: &str, spec: &Value, port: u16) {
        let mut webhook = json!({
            "name": format!("clusterwide-{policy}.kubewarden.admission"),
            "clientConfig": {
                "url": format!("https://127.0.0.1:{port}/validate/{policy}"),
                "caBundle": BASE64_STANDARD.encode(&self.tls.ca),
            },
            "sideEffects": "None",
            "admissionReviewVersions": ["v1"],
        });
        for key in ["rules", "matchConditions", "failurePolicy", "timeoutSeconds"] {
            webhook[key] = spec[key].clone();
        }
        let configuration = json!({
            "apiVersion": "admissionregistration.k8s.io/v1",
            "kind": "ValidatingWebhookConfiguration",
            "metadata": {"name": format!("clusterwide-{policy}")},
            "webhooks": [webhook],
        });
        self.kubectl("apply -f -").feed(configuration.to_string()).exits(0);
    }

    /// Takes the policy out of the API server's path.
    pub fn remove_webhook(&self) {
        self.kubectl("delete validatingwebhookconfiguration").arg(WEBHOOK).ok();
        eventually("the webhook is no longer called", || !self.probe().contains("webhook"));
    }

    pub(crate) fn probe(&self) -> String {
        self.probe_for("any")
    }

    fn probe_for(&self, engine: &str) -> String {
        let mut probe = config("probe", json!({}));
        probe["metadata"]["annotations"] = json!({"bootc-config/probe": engine});
        self.request("admin", "POST", &format!("{CONFIGS}?dryRun=All"), &probe.to_string()).1
    }

    /// Applies the least of Kubewarden's CRDs, and its default PolicyServer.
    pub fn add_kubewarden_crd(&self) {
        self.kubectl("apply -f crates/testkit/kubewarden-crds.yaml").ok();
        let server = json!({"apiVersion": "policies.kubewarden.io/v1", "kind": "PolicyServer", "metadata": {"name": "default"}, "spec": {"serviceAccountName": "policy-server"}});
        eventually("policies are served", || {
            self.kubectl("get clusteradmissionpolicies").run().code == 0
                && self.kubectl("apply -f -").feed(server.to_string()).code == 0
        });
    }

    /// Applies what the chart renders for `values`, but for the CRD.
    pub fn apply_chart(&self, values: &Value) {
        let mut helm = self.tool(
            "helm",
            "template deploy/chart --kube-version=1.34.3 --set crd.install=false --values -",
        );
        let rendered = helm.feed(values.to_string()).exits(0).stdout;
        self.kubectl("apply --validate=strict -f -").feed(rendered).exits(0);
    }

    /// Takes every ValidatingAdmissionPolicy out of force.
    pub fn remove_admission_policy(&self) {
        self.delete_all("/apis/admissionregistration.k8s.io/v1", "validatingadmissionpolicies");
        eventually("the old policy is gone", || {
            !self.probe().contains("ValidatingAdmissionPolicy")
        });
    }

    /// Deploys our ValidatingAdmissionPolicy, and waits until it answers.
    pub fn deploy_admission_policy(&self, settings: &Value) {
        self.remove_admission_policy();
        self.apply_chart(&json!({"kubewarden": {"enabled": false}, "admissionPolicy": {"enabled": true}, "settings": settings}));
        eventually("the policy answers", || self.probe().contains("ValidatingAdmissionPolicy"));
    }

    /// Applies `deploy/policy.yaml`, with the CRD that it needs.
    pub fn deploy_policy(&self) {
        self.add_kubewarden_crd();
        self.kubectl("apply -f deploy/policy.yaml").ok();
        eventually("the policy server may watch", || {
            self.verbs("policy-server").contains(&"watch")
        });
    }
}

/// The `spec` of the ClusterAdmissionPolicy in `deploy/policy.yaml`.
pub(crate) fn shipped_policy() -> Value {
    let documents =
        yaml_documents(&std::fs::read_to_string(root().join("deploy/policy.yaml")).unwrap());
    documents.into_iter().find(|object| object["kind"] == "ClusterAdmissionPolicy").unwrap()["spec"]
        .take()
}

/// The `spec` of the ClusterAdmissionPolicy that `workloads.guardFlags` adds.
fn flags_policy() -> Value {
    let arguments = "template deploy/chart --kube-version=1.34.3 --show-only=templates/policy-flags.yaml \
        --set=module=example.com/a:v1,workloads.guardFlags=true";
    yaml_documents(&tool("helm").args(arguments.split(' ')).ok().stdout)[0]["spec"].take()
}

/// A webhook that denies with `answer()`, which may take its time.
pub fn scripted_webhook<'s>(
    scope: &'s Scope<'s, '_>,
    cluster: &Cluster,
    answer: impl Fn() -> String + Send + Sync + 's,
) -> Scripted {
    let server = Scripted::listen(scope, Some(&cluster.tls), move |request, out| {
        let uid = &serde_json::from_str::<Value>(&request.body)?["request"]["uid"];
        respond(
            out,
            200,
            &review(json!({"uid": uid, "allowed": false, "status": {"message": answer()}})),
        )
    });
    cluster.register_webhook(server.port());
    server
}

pub(crate) fn review(response: Value) -> String {
    json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "response": response})
        .to_string()
}

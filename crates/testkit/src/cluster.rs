//! A throwaway etcd and kube-apiserver, with RBAC on and a real CA.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::fixtures::config;
use crate::process::{Run, Server, eventually, tool};
use crate::scripted::{Request, respond};
use crate::tls::{Tls, agent, answers};

/// The path of the configurations in the API.
pub const CONFIGS: &str = "/apis/node.bootc.dev/v1alpha1/bootcoperatorconfigs";

/// Our name for each account, then its user name and groups. Only `admin` starts with any right.
const ACCOUNTS: [(&str, &str, &str); 6] = [
    ("admin", "admin", "system:masters"),
    ("nobody", "nobody", "users"),
    (
        "controller",
        "system:serviceaccount:bootc-operator:bootc-operator-controller-manager",
        "system:serviceaccounts",
    ),
    (
        "daemon",
        "system:serviceaccount:bootc-operator:bootc-operator-daemon",
        "system:serviceaccounts",
    ),
    ("policy-server", "system:serviceaccount:kubewarden:policy-server", "system:serviceaccounts"),
    ("audit-scanner", "system:serviceaccount:kubewarden:audit-scanner", "system:serviceaccounts"),
];

pub(crate) fn kubeconfig(server: &str, ca: Option<&str>, token: &str) -> String {
    let cluster = json!({"server": server, "certificate-authority-data": ca.map(|ca| BASE64_STANDARD.encode(ca))});
    json!({
        "apiVersion": "v1",
        "kind": "Config",
        "current-context": "test",
        "clusters": [{"name": "test", "cluster": cluster}],
        "users": [{"name": "test", "user": {"token": token}}],
        "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
    })
    .to_string()
}

/// A version of the CRD.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Crd {
    /// The one that we ship.
    Ours,
    /// bootc-operator's, which lacks the maximum.
    Upstream,
    /// A later one of theirs: no defaults, a list field and a status.
    Newer,
}

impl Crd {
    /// Its manifest, from the top of the checkout.
    pub fn file(self) -> &'static str {
        match self {
            Crd::Ours => "deploy/chart/files/crd.yaml",
            Crd::Upstream => "tests/cases/upstream-crd.json",
            Crd::Newer => "tests/cases/newer-crd.json",
        }
    }
}

/// A control plane with no controllers and no nodes.
pub struct Cluster {
    // Dropped in this order.
    api_server: Server,
    etcd: Server,
    folder: TempDir,
    agent: ureq::Agent,
    /// Keeps other users of the machine from guessing the tokens.
    secret: u128,
    pub(crate) tls: Tls,
}

impl Cluster {
    /// A cluster with nothing of ours in it.
    pub fn bare() -> Self {
        let (folder, tls, secret) =
            (tempfile::tempdir().unwrap(), Tls::issued(), fastrand::u128(..));
        let agent = agent(Some(&tls));
        let tokens = ACCOUNTS
            .map(|(name, user, groups)| format!("{name}-{secret},{user},{name},{groups}\n"))
            .concat();
        for (name, contents) in [
            ("ca.crt", &tls.ca),
            ("tls.crt", &tls.certificate),
            ("tls.key", &tls.key),
            ("tokens.csv", &tokens),
        ] {
            std::fs::write(folder.path().join(name), contents).unwrap();
        }
        let etcd = start_etcd(folder.path(), &agent);
        let api_server = start_api_server(folder.path(), etcd.port, &agent);
        Self { api_server, etcd, folder, agent, secret, tls }
    }

    /// A cluster of the test's own, with `crd` and `deploy/rbac.yaml`. See also [`Cluster::shared`].
    pub fn with(crd: Crd) -> Self {
        let cluster = Self::bare();
        cluster.kubectl("apply -f deploy/rbac.yaml -f").arg(crd.file()).ok();
        cluster.await_crd();
        cluster
    }

    /// Waits until configurations are served.
    pub fn await_crd(&self) {
        eventually("the CRD is served", || self.request("admin", "GET", CONFIGS, "").0 == 200);
    }

    /// Adds a string field to `spec.controller` and a `status` to the CRD, as a later release might.
    pub fn add_newer_field(&self, key: &str) {
        let schema = "/spec/versions/0/schema/openAPIV3Schema/properties";
        let patch = json!([
            {"op": "add", "path": format!("{schema}/spec/properties/controller/properties/{key}"), "value": {"type": "string"}},
            {"op": "add", "path": format!("{schema}/status"), "value": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}},
        ]);
        self.kubectl("patch crd bootcoperatorconfigs.node.bootc.dev --type json -p")
            .arg(patch.to_string())
            .ok();
        let trial = config("trial", json!({"controller": {key: "x"}})).to_string();
        let path = format!("{CONFIGS}?dryRun=All&fieldValidation=Strict");
        eventually("the new field is served", || {
            !self.request("admin", "POST", &path, &trial).1.contains("unknown field")
        });
    }

    /// A scratch file in the cluster's folder.
    pub fn file(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.folder.path().join(name);
        std::fs::write(&path, contents).unwrap();
        path
    }

    pub(crate) fn folder(&self) -> &Path {
        self.folder.path()
    }

    pub(crate) fn process_ids(&self) -> [u32; 2] {
        [self.api_server.id(), self.etcd.id()]
    }

    /// Kills the API server, and starts it again on its port once `outage` has returned. Not for a shared cluster.
    pub fn restart_api_server(&self, outage: impl FnOnce()) {
        self.api_server.restart(outage);
        eventually("the API server is back", || {
            answers(&self.agent, &format!("{}/readyz", self.url()))
        });
    }

    /// The API server's port.
    pub fn port(&self) -> u16 {
        self.api_server.port
    }

    fn url(&self) -> String {
        format!("https://127.0.0.1:{}", self.port())
    }

    /// The kubeconfig of one of `ACCOUNTS`. Any other name gets a token that the server refuses.
    pub fn kubeconfig(&self, account: &str) -> PathBuf {
        let path = self.folder().join(format!("{account}.kubeconfig"));
        if !path.exists() {
            let contents =
                kubeconfig(&self.url(), Some(&self.tls.ca), &format!("{account}-{}", self.secret));
            // Renamed into place, since threads share it.
            std::fs::rename(self.file(&fastrand::u64(..).to_string(), contents), &path).unwrap();
        }
        path
    }

    /// `command`, aimed at this cluster as its administrator.
    pub fn aim(&self, mut command: Command) -> Command {
        command
            .env("KUBECONFIG", self.kubeconfig("admin"))
            .env("KUBECACHEDIR", self.folder().join("cache"));
        command
    }

    /// A program with arguments that are parted by spaces, aimed at this cluster.
    pub fn tool(&self, name: &str, args: &str) -> Command {
        let mut command = self.aim(tool(name));
        command.args(args.split_whitespace());
        command
    }

    /// kubectl, as the administrator.
    pub fn kubectl(&self, args: &str) -> Command {
        self.tool("kubectl", args)
    }

    /// The status and body of one request. A PATCH is a merge patch.
    pub fn request(&self, account: &str, method: &str, path: &str, body: &str) -> (u16, String) {
        self.try_request(account, method, path, body).unwrap()
    }

    /// Likewise, for a caller that outlives the API server.
    pub(crate) fn try_request(
        &self,
        account: &str,
        method: &str,
        path: &str,
        body: &str,
    ) -> Result<(u16, String), ureq::Error> {
        let request = ureq::http::Request::builder()
            .method(method)
            .uri(self.url() + path)
            .header("Authorization", format!("Bearer {account}-{}", self.secret))
            .header(
                "Content-Type",
                if method == "PATCH" { "application/merge-patch+json" } else { "application/json" },
            );
        let mut reply = self.agent.run(request.body(body).unwrap())?;
        Ok((reply.status().as_u16(), reply.body_mut().read_to_string()?))
    }

    /// The reply to an administrator's request, which must succeed.
    #[track_caller]
    pub fn send(&self, method: &str, path: &str, body: &Value) -> Value {
        let body = if body.is_null() { String::new() } else { body.to_string() };
        let (status, reply) = self.request("admin", method, path, &body);
        assert!(status < 300, "{method} {path}: {status} {reply}");
        serde_json::from_str(&reply).unwrap()
    }

    /// Stores a configuration.
    #[track_caller]
    pub fn create(&self, name: &str, spec: Value) -> Value {
        self.send("POST", CONFIGS, &config(name, spec))
    }

    /// Merges `patch` into a configuration.
    #[track_caller]
    pub fn patch(&self, name: &str, patch: Value) -> Value {
        self.send("PATCH", &format!("{CONFIGS}/{name}"), &patch)
    }

    /// Every stored configuration.
    pub fn configs(&self) -> Vec<Value> {
        self.send("GET", &format!("{CONFIGS}?limit=500"), &Value::Null)["items"]
            .as_array()
            .unwrap()
            .clone()
    }

    /// A script that passes each request on, as the administrator.
    pub fn forward(&self, request: &Request, out: &mut dyn Write) -> std::io::Result<()> {
        let (status, body) = self.request("admin", &request.method, &request.path, &request.body);
        respond(out, status, &body)
    }

    /// Deletes every configuration.
    pub fn clear(&self) {
        self.send("DELETE", CONFIGS, &Value::Null);
    }

    /// The verbs on configurations that the server grants an account.
    pub fn verbs(&self, account: &str) -> Vec<&'static str> {
        let allowed = |verb: &&str| {
            let attributes = json!({"group": "node.bootc.dev", "resource": "bootcoperatorconfigs", "verb": verb});
            let review = json!({"spec": {"resourceAttributes": attributes}}).to_string();
            let (_, reply) = self.request(
                account,
                "POST",
                "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews",
                &review,
            );
            serde_json::from_str::<Value>(&reply).unwrap()["status"]["allowed"].as_bool().unwrap()
        };
        ["get", "list", "watch", "create", "update", "patch", "delete", "deletecollection"]
            .into_iter()
            .filter(allowed)
            .collect()
    }
}

fn start_etcd(folder: &Path, agent: &ureq::Agent) -> Server {
    let version = tool("etcd").arg("--version").ok().stdout;
    let numbers =
        version.split(|c: char| !c.is_ascii_digit()).filter_map(|part| part.parse::<u32>().ok());
    assert!(
        numbers.take(2).ge([3, 6]),
        "the tests need etcd 3.6, which `make tools` builds: {version}"
    );
    let command = |ports: [u16; 2]| {
        let [client, peer] = ports.map(|port| format!("http://127.0.0.1:{port}"));
        let mut etcd = tool("etcd");
        etcd.current_dir(folder).args([
            "--unsafe-no-fsync",
            "--data-dir",
            &format!("etcd-{}", ports[0]),
        ]);
        etcd.args(["--listen-client-urls", &client, "--advertise-client-urls", &client]);
        etcd.args(["--listen-peer-urls", &peer, "--initial-advertise-peer-urls", &peer]);
        etcd.args([
            "--initial-cluster",
            &format!("default={peer}"),
            "--heartbeat-interval=20",
            "--election-timeout=100",
        ]);
        etcd
    };
    Server::start(&folder.join("etcd.log"), command, |port| {
        answers(agent, &format!("http://127.0.0.1:{port}/health"))
    })
}

fn start_api_server(folder: &Path, etcd: u16, agent: &ureq::Agent) -> Server {
    let command = |[port, _]: [u16; 2]| {
        let mut server = tool("kube-apiserver");
        server.current_dir(folder).args([
            format!("--secure-port={port}"),
            format!("--etcd-servers=http://127.0.0.1:{etcd}"),
        ]);
        server.args([
            "--bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1",
            "--endpoint-reconciler-type=none",
            "--tls-cert-file=tls.crt",
            "--tls-private-key-file=tls.key",
            "--token-auth-file=tokens.csv",
            // As every real cluster does, it asks for a client certificate, which changes the handshake.
            "--client-ca-file=ca.crt",
            "--authorization-mode=RBAC",
            "--service-account-issuer=test",
            "--service-account-key-file=tls.crt",
            "--service-account-signing-key-file=tls.key",
            "--service-cluster-ip-range=10.0.0.0/24",
            "--allow-privileged",
            // No controller runs to make the accounts that this would ask of each pod.
            "--disable-admission-plugins=ServiceAccount",
        ]);
        server
    };
    Server::start(&folder.join("kube-apiserver.log"), command, |port| {
        answers(agent, &format!("https://127.0.0.1:{port}/readyz"))
    })
}

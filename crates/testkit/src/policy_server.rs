//! Kubewarden's real policy-server, from `PATH`.

use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::process::{Server, tool};
use crate::webhook::shipped_policy;
use crate::{Cluster, Registry};

/// A running policy-server.
pub struct PolicyServer {
    server: Server,
    _folder: TempDir,
}

impl PolicyServer {
    /// Pulls `module` from `registry`, and serves it to `cluster` with the shipped grant.
    pub fn enforcing(
        cluster: &Cluster,
        registry: &Registry,
        module: &str,
        settings: Value,
    ) -> Self {
        let shipped = shipped_policy();
        let policies = json!({"bootc-config": {
            "module": module,
            "settings": settings,
            "policyMode": shipped["mode"],
            "contextAwareResources": shipped["contextAwareResources"],
            // What Kubewarden's controller gives a cluster-wide policy.
            "hostCapabilities": ["*"],
        }});
        let sources =
            cluster.file("sources.yml", json!({"insecure_sources": [registry.host()]}).to_string());
        let server = Self::start(&policies, |command| {
            command
                .env("KUBECONFIG", cluster.kubeconfig("policy-server"))
                .arg("--sources-path")
                .arg(&sources);
            command.arg("--cert-file").arg(cluster.folder().join("tls.crt"));
            command.arg("--key-file").arg(cluster.folder().join("tls.key"));
        });
        cluster.register_webhook(server.port());
        server
    }

    /// Serves `policies` over plain HTTP, with no cluster.
    pub fn alone(policies: &Value) -> Self {
        Self::start(policies, |command| {
            command.args(["--ignore-kubernetes-connection-failure", "--log-level=error"]);
        })
    }

    fn start(policies: &Value, adjust: impl Fn(&mut Command)) -> Self {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("policies.yml"), policies.to_string()).unwrap();
        let command = |[port, readiness]: [u16; 2]| {
            let mut command = tool("policy-server");
            // By default it listens on every address, and asks Sigstore for a trust root.
            command
                .current_dir(&folder)
                .args(["--addr=127.0.0.1", "--sigstore-trust-config=/dev/null"]);
            command.args([format!("--port={port}"), format!("--readiness-probe-port={readiness}")]);
            adjust(&mut command);
            command
        };
        let ready = |port| std::net::TcpStream::connect(("127.0.0.1", port)).is_ok();
        Self {
            server: Server::start(&folder.path().join("policy-server.log"), command, ready),
            _folder: folder,
        }
    }

    /// The port of `/validate/NAME`.
    pub fn port(&self) -> u16 {
        self.server.port
    }
}

//! Kubewarden's real policy-server, from `PATH`.

use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::process::{Server, tool};
use crate::webhook::{FLAGS_POLICY, shipped_policy};
use crate::{Cluster, Registry};

/// A running policy-server.
pub struct PolicyServer {
    server: Server,
    _folder: TempDir,
}

impl PolicyServer {
    /// Pulls `module` from `registry`, or reads it from a file, and serves it to `cluster` with the shipped grant.
    /// It serves the policy for flags too, which [`Cluster::register_flags_webhook`] brings into force.
    pub fn enforcing(
        cluster: &Cluster,
        registry: Option<&Registry>,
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
        }, FLAGS_POLICY: {"module": module, "settings": settings}});
        let sources = cluster.file(
            "sources.yml",
            json!({"insecure_sources": Vec::from_iter(registry.map(Registry::host))}).to_string(),
        );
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

    /// A policy-server for `policies.yml` in `folder`, on loopback.
    fn command(folder: &std::path::Path, [port, readiness]: [u16; 2], trust: &str) -> Command {
        let mut command = tool("policy-server");
        // By default it listens on every address, and asks Sigstore for a trust root.
        command
            .current_dir(folder)
            .args(["--addr=127.0.0.1", &format!("--sigstore-trust-config={trust}")]);
        command.args([format!("--port={port}"), format!("--readiness-probe-port={readiness}")]);
        command
    }

    /// Whether a server starts in `folder`, which holds `policies.yml`, `sources.yml` and
    /// `verification.yml`. If not, this gives its log.
    pub fn verifying(folder: &std::path::Path, trust: &str) -> Result<(), String> {
        let command = |ports| {
            let mut command = Self::command(folder, ports, trust);
            command.args([
                "--ignore-kubernetes-connection-failure",
                "--sources-path=sources.yml",
                "--verification-path=verification.yml",
            ]);
            command
        };
        Server::try_start(&folder.join("policy-server.log"), command, is_listening).map(drop)
    }

    fn start(policies: &Value, adjust: impl Fn(&mut Command)) -> Self {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("policies.yml"), policies.to_string()).unwrap();
        let command = |ports| {
            // With this trust configuration, the server verifies no signature at all.
            let mut command = Self::command(folder.path(), ports, "/dev/null");
            adjust(&mut command);
            command
        };

        Self {
            server: Server::start(&folder.path().join("policy-server.log"), command, is_listening),
            _folder: folder,
        }
    }

    /// The port of `/validate/NAME`.
    pub fn port(&self) -> u16 {
        self.server.port
    }
}

fn is_listening(port: u16) -> bool {
    std::net::TcpStream::connect(("127.0.0.1", port)).is_ok()
}

//! A real OCI registry.

use serde_json::json;
use tempfile::TempDir;

use crate::process::{Server, tool};
use crate::tls::{agent, answers};

/// `docker-registry`, over plain HTTP.
pub struct Registry {
    server: Server,
    _folder: TempDir,
}

impl Registry {
    /// An empty registry.
    pub fn start() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let command = |[port, _]: [u16; 2]| {
            let storage = json!({"filesystem": {"rootdirectory": folder.path().join("data")}});
            let config = json!({"version": "0.1", "storage": storage, "http": {"addr": format!("127.0.0.1:{port}")}});
            std::fs::write(folder.path().join("config.yml"), config.to_string()).unwrap();
            let mut registry = tool("docker-registry");
            // It would read `make`'s REGISTRY variable as configuration.
            registry.env_remove("REGISTRY").current_dir(&folder).args(["serve", "config.yml"]);
            registry
        };
        let ready = |port| answers(&agent(None), &format!("http://127.0.0.1:{port}/v2/"));
        Self {
            server: Server::start(&folder.path().join("registry.log"), command, ready),
            _folder: folder,
        }
    }

    /// The host and port.
    pub fn host(&self) -> String {
        format!("127.0.0.1:{}", self.server.port)
    }
}

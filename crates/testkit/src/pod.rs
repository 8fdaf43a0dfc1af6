//! Stands in for a pod with bubblewrap: not root, a read-only root, and a service account's token.

use std::path::Path;
use std::process::Command;

use serde_json::json;

use crate::{Cluster, tool};

impl Cluster {
    /// A token that the API server issued for a service account, which is made if need be.
    pub fn token(&self, namespace: &str, account: &str) -> String {
        let accounts = format!("/api/v1/namespaces/{namespace}/serviceaccounts");
        for (path, name) in [("/api/v1/namespaces", namespace), (&accounts, account)] {
            let (status, reply) = self.request(
                "admin",
                "POST",
                path,
                &json!({"metadata": {"name": name}}).to_string(),
            );
            assert!(matches!(status, 201 | 409), "{reply}");
        }
        let issued =
            self.send("POST", &format!("{accounts}/{account}/token"), &json!({"spec": {}}));
        issued["status"]["token"].as_str().unwrap().into()
    }

    /// A kubeconfig with the token of a service account.
    pub fn kubeconfig_of(&self, namespace: &str, account: &str) -> std::path::PathBuf {
        let server = format!("https://127.0.0.1:{}", self.port());
        self.file(
            &format!("{namespace}.{account}"),
            crate::cluster::kubeconfig(
                &server,
                Some(&self.tls.ca),
                &self.token(namespace, account),
            ),
        )
    }

    /// bubblewrap with an empty root and what the kubelet gives a pod of this account. The caller
    /// adds mounts, then `--remount-ro /` and a command.
    pub fn pod(&self, namespace: &str, account: &str) -> Command {
        self.pod_with_token(namespace, &self.token(namespace, account))
    }

    pub(crate) fn pod_with_token(&self, namespace: &str, token: &str) -> Command {
        let mut pod = tool("bwrap");
        pod.args(["--unshare-user", "--uid", "65532", "--gid", "65532", "--clearenv"]);
        pod.args(["--setenv", "KUBERNETES_SERVICE_HOST", "127.0.0.1"]);
        pod.args(["--setenv", "KUBERNETES_SERVICE_PORT", &self.port().to_string()]);
        for (name, contents) in
            [("token", token), ("ca.crt", &self.tls.ca), ("namespace", namespace)]
        {
            pod.arg("--ro-bind").arg(self.file(&fastrand::u64(..).to_string(), contents));
            pod.arg(Path::new("/var/run/secrets/kubernetes.io/serviceaccount").join(name));
        }
        pod
    }

    /// A pod whose image is this machine's `/usr`, with our binary at `/bootc-config/bootc-config`.
    pub fn pod_with_binary(&self, namespace: &str, account: &str) -> Command {
        let mut pod = self.pod(namespace, account);
        with_system(&mut pod).arg("--ro-bind").arg(tool("bootc-config").get_program());
        pod.arg("/bootc-config/bootc-config");
        pod
    }
}

/// Gives a pod this machine's programs and libraries.
pub(crate) fn with_system(pod: &mut Command) -> &mut Command {
    for folder in ["/usr/bin", "/usr/lib", "/usr/lib64", "/bin", "/lib", "/lib64"] {
        pod.args(["--ro-bind-try", folder, folder]);
    }
    pod.args(["--dev", "/dev"])
}

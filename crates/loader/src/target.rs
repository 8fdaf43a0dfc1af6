//! Chooses a cluster. kube reads the files; this adds the few rules in which kubectl differs.

use std::net::IpAddr;
use std::path::PathBuf;

use kube::Config;
use kube::config::{KubeConfigOptions, Kubeconfig, KubeconfigError};

use crate::refusal::{self, Refusal};

/// kubectl's ways to choose a cluster.
#[derive(Clone, Debug, Default)]
pub struct Target {
    /// `--kubeconfig`.
    pub kubeconfig: Option<PathBuf>,
    /// `--context`.
    pub context: Option<String>,
}

impl Target {
    /// The kubeconfig files to merge. With none, the cluster is the pod's own.
    pub(crate) fn files(&self) -> Vec<PathBuf> {
        match (&self.kubeconfig, std::env::var_os("KUBECONFIG")) {
            (Some(path), _) => vec![path.clone()],
            (None, Some(paths)) if !paths.is_empty() => std::env::split_paths(&paths)
                .filter(|path| path.try_exists().unwrap_or(true))
                .collect(),
            // Here a folder that may not be searched is no error: a pod's HOME can be /root.
            _ => Vec::from_iter(
                std::env::home_dir()
                    .map(|home| home.join(".kube/config"))
                    .filter(|path| path.exists()),
            ),
        }
    }

    /// `Config::infer` would pass over a broken kubeconfig, and quietly use another cluster.
    pub(crate) async fn config(&self, files: &[PathBuf]) -> Result<Config, Refusal> {
        if files.is_empty() && self.context.is_none() {
            return Config::incluster().map_err(|error| refusal::no_pod(&error));
        }
        let mut merged = Kubeconfig::default();
        for file in files {
            let refused = |error| refusal::kubeconfig(&error, std::slice::from_ref(file));
            merged =
                Kubeconfig::read_from(file).and_then(|next| merged.merge(next)).map_err(refused)?;
            merged.current_context.take_if(|name| name.is_empty());
        }
        self.select(merged).await.map_err(|error| refusal::kubeconfig(&error, files))
    }

    async fn select(&self, kubeconfig: Kubeconfig) -> Result<Config, KubeconfigError> {
        let context = self.context.clone().or(kubeconfig.current_context.clone());
        let stated = context.as_deref().and_then(|context| proxy_url(&kubeconfig, context));
        let options = KubeConfigOptions { context, ..Default::default() };
        let mut config = Config::from_custom_kubeconfig(kubeconfig, &options).await?;
        // For kubectl, `proxy-url` always holds, and a proxy from the environment never leads to loopback.
        config.proxy_url = match stated {
            Some(url) => Some(url.parse().map_err(KubeconfigError::ParseProxyUrl)?),
            None => {
                config.proxy_url.filter(|_| !config.cluster_url.host().is_some_and(is_loopback))
            }
        };
        Ok(config)
    }
}

fn proxy_url(kubeconfig: &Kubeconfig, context: &str) -> Option<String> {
    let context = kubeconfig.contexts.iter().find(|it| it.name == context)?.context.as_ref()?;
    let cluster = kubeconfig.clusters.iter().find(|it| it.name == context.cluster)?;
    cluster.cluster.as_ref()?.proxy_url.clone().filter(|url| !url.is_empty())
}

fn is_loopback(host: &str) -> bool {
    host == "localhost"
        || host.trim_matches(['[', ']']).parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
}

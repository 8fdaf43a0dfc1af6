//! The flags with which `exec` and `resolve` load the configuration.

use std::path::PathBuf;

use bootc_config_loader::Loader;
use bootc_config_loader::internal::reporting;

use crate::cluster::api::ClusterArgs;
use crate::cluster::evidence::LOG_PREFIX;
use crate::print::log;
use crate::read::input::STDIN;

#[derive(clap::Args)]
pub struct LoadArgs {
    /// Read this manifest, or - for standard input, in place of the cluster
    #[arg(short, long)]
    file: Option<PathBuf>,
    /// Try again up to N times, within --timeout, while the API server is unreachable or overloaded
    #[arg(long, value_name = "N", default_value_t = 0)]
    retries: u32,
    #[command(flatten)]
    cluster: ClusterArgs,
}

impl LoadArgs {
    pub fn loader(&self) -> Loader {
        let mut loader = reporting(Loader::new(), |error, pause| {
            log(&format!("{LOG_PREFIX}warning: trying again in {pause:.1?}: {error}\n"));
        });
        loader = loader.deadline(self.cluster.timeout).retries(self.retries);
        if let Some(path) = &self.cluster.kubeconfig {
            loader = loader.kubeconfig(path);
        }
        if let Some(name) = &self.cluster.context {
            loader = loader.context(name);
        }
        match &self.file {
            Some(path) if path == STDIN => loader.file("/dev/stdin"),
            Some(path) => loader.file(path),
            None => loader,
        }
    }
}

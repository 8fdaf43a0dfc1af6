//! The flags with which `exec` and `resolve` load the configuration.

use std::path::PathBuf;

use bootc_config_loader::Loader;
use bootc_config_loader::internal::reporting;

use super::cluster::ClusterArgs;
use crate::print::exec::retrying;
use crate::read::input::STDIN;

#[derive(clap::Args)]
pub struct LoadArgs {
    /// Read this manifest, or - for standard input, in place of the cluster
    #[arg(short, long)]
    pub file: Option<PathBuf>,
    /// Try again up to N times, within --timeout, while the API server is unreachable, starting or overloaded
    #[arg(long, value_name = "N", default_value_t = 0)]
    retries: u32,
    #[command(flatten)]
    pub cluster: ClusterArgs,
}

impl LoadArgs {
    /// Whether the user has said where to load from.
    pub fn names_a_source(&self) -> bool {
        self.file.is_some() || self.cluster.kubeconfig.is_some() || self.cluster.context.is_some()
    }

    pub fn loader(&self) -> Loader {
        let mut loader = reporting(Loader::new(), retrying);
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

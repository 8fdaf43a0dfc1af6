//! The flags of every command that talks to a cluster.

use std::path::PathBuf;
use std::time::Duration;

use bootc_config::internal::flags::parse_duration;
use bootc_config::internal::text::is_subdomain;

use crate::print::shell::Aim;
use crate::read::api::{Api, Target};
use crate::snapshot::Faults;

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Cluster")]
pub struct ClusterArgs {
    /// The kubeconfig, in place of KUBECONFIG, ~/.kube/config or the pod's own account
    #[arg(long, value_name = "FILE")]
    pub kubeconfig: Option<PathBuf>,
    /// The kubeconfig's context
    #[arg(long, value_name = "NAME")]
    pub context: Option<String>,
    /// The time allowed for each request; in exec and resolve, for the whole load with its retries
    #[arg(long, value_name = "DURATION", default_value = "10s", value_parser = parse_timeout)]
    pub timeout: Duration,
}

impl ClusterArgs {
    pub fn aim(&self) -> Aim {
        Aim::new(self.kubeconfig.as_deref(), self.context.as_deref())
    }

    pub async fn connect(&self) -> Result<Api, Faults> {
        let target = Target { kubeconfig: self.kubeconfig.clone(), context: self.context.clone() };
        Api::connect(&target, self.timeout).await
    }
}

pub fn parse_wait(text: &str) -> Result<Duration, &'static str> {
    let nanos = parse_duration(text).and_then(|nanos| u64::try_from(nanos).ok());
    nanos.map(Duration::from_nanos).ok_or("write 0, or a time with a unit, such as 90s or 10m")
}

fn parse_timeout(text: &str) -> Result<Duration, &'static str> {
    let timeout = parse_wait(text).ok().filter(|timeout| !timeout.is_zero());
    timeout.ok_or("write a time above zero with a unit, such as 10s or 1m30s")
}

/// For flags whose value goes into a URL or a printed command.
pub fn parse_name(text: &str) -> Result<String, &'static str> {
    if is_subdomain(text) { Ok(text.into()) } else { Err("not a valid Kubernetes name") }
}

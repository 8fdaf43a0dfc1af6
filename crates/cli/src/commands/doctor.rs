//! `doctor`: finds the failures that make no noise.

use std::path::PathBuf;

use bootc_config::PolicySettings;
use serde_json::json;

use super::cluster::{ClusterArgs, parse_name};
use crate::judge::Exit;
use crate::judge::doctor::{self, Check, Options};
use crate::print::doctor::{Line, lines, text};
use crate::print::{self, Format, log, print};
use crate::read;
use crate::read::cluster::{Reader, Wanted, is_outage};
use crate::read::guards::Kubewarden;
use crate::snapshot::{COMPONENTS, CONTROLLER, DAEMON, Faults, Unread};

#[derive(clap::Args)]
pub struct Args {
    /// Judge by these settings in place of the deployed policy's, and warn if their limits differ
    #[arg(long, value_name = "FILE")]
    settings: Option<PathBuf>,
    /// Leave out a check
    #[arg(long, value_name = "CHECK", value_delimiter = ',')]
    skip: Vec<Check>,
    /// Fail on warnings too
    #[arg(long)]
    deny_warnings: bool,
    /// The namespace of bootc-operator's workloads [default: any]
    #[arg(short, long, value_parser = parse_name)]
    namespace: Option<String>,
    /// The controller's service account [default: the one its Deployment names]
    #[arg(long, value_name = "NAME", value_parser = parse_name)]
    controller_account: Option<String>,
    /// The daemon's service account [default: the one its DaemonSet names]
    #[arg(long, value_name = "NAME", value_parser = parse_name)]
    daemon_account: Option<String>,
    /// The namespace of the policy server and the audit scanner [default: where the policy server runs]
    #[arg(long, value_name = "NAME", value_parser = parse_name)]
    kubewarden_namespace: Option<String>,
    /// The policy server's service account [default: the one its PolicyServer names]
    #[arg(long, value_name = "NAME", value_parser = parse_name)]
    policy_server_account: Option<String>,
    /// The audit scanner's service account
    #[arg(long, value_name = "NAME", default_value = "audit-scanner", value_parser = parse_name)]
    audit_scanner_account: String,
    /// The ClusterAdmissionPolicy or policy group [default: the one with our name, module or settings]
    #[arg(long, value_name = "NAME", value_parser = parse_name)]
    policy: Option<String>,
    /// How to print the result
    #[arg(short, long, default_value = "text")]
    output: Format,
    #[command(flatten)]
    cluster: ClusterArgs,
}

pub async fn run(args: Args) -> Exit {
    let ((lines, exit), faults) = match examine(&args).await {
        Ok(verdict) => (verdict, Faults::new()),
        Err(faults) => ((Vec::new(), Exit::CouldNotRun), faults),
    };
    match args.output {
        Format::Json => print(&print::json(
            &json!({"healthy": exit == Exit::Fine, "checks": lines, "skipped": args.skip, "diagnostics": faults}),
        )),
        Format::Text => {
            log(&print::underlined(&faults));
            print(&text(&lines, &args.skip));
        }
    }
    exit
}

async fn examine(args: &Args) -> Result<(Vec<Line>, Exit), Faults> {
    let proposed = args.settings.as_ref().map(|path| read::file(path, PolicySettings::from_file));
    let proposed = proposed.transpose()?;
    let wants = |check| !args.skip.contains(&check);
    let accounts = [(CONTROLLER, &args.controller_account), (DAEMON, &args.daemon_account)];
    let wanted = Wanted {
        namespace: args.namespace.clone(),
        pods: COMPONENTS
            .iter()
            .filter(|it| matches!(Check::of(it), [.., pods] if wants(pods)))
            .collect(),
        accounts: accounts.into_iter().filter_map(|(of, name)| Some((of, name.clone()?))).collect(),
        kubewarden: Some(Kubewarden {
            policy: args.policy.clone(),
            namespace: args.kubewarden_namespace.clone(),
            server_account: args.policy_server_account.clone(),
            scanner_account: args.audit_scanner_account.clone(),
        }),
        bootc_nodes: false,
        jobs: wants(Check::RolloutJob),
        probes: wants(Check::Enforcement),
    };
    let cluster = Reader::new(args.cluster.connect().await?).await.snapshot(&wanted).await;
    if let Err(outage @ Unread::Failed(faults)) = &cluster.configs
        && is_outage(outage)
    {
        return Err(faults.clone());
    }
    let named_accounts = wanted.accounts.iter().map(|(component, _)| *component).collect();
    let findings =
        doctor::findings(&cluster, &Options { proposed, named_accounts, skip: args.skip.clone() });
    Ok((
        lines(&findings, &cluster, &args.cluster.aim()),
        doctor::exit(&findings, args.deny_warnings),
    ))
}

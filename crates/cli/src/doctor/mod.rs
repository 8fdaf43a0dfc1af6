//! `doctor`: finds the failures that make no noise.

mod admission_policy;
mod finding;
mod guards;
mod kubewarden;
mod pods;
mod policy_server;
mod probe;
mod resource;
mod rules;
mod workloads;

use std::path::PathBuf;

use bootc_config::internal::installed::Crd;
use bootc_config::internal::resource::COMPONENTS;
use bootc_config::{Code, PolicySettings};
use clap::builder::PossibleValuesParser;
use serde_json::json;

use crate::cluster::api::{self, Api, ClusterArgs};
use crate::cluster::resource::{Stored, schema};
use crate::judge::Exit;
use crate::print::{self, Format, log, print};
use crate::read::input;
use crate::snapshot::Faults;
use finding::{Finding, Status};
use guards::Guards;

/// Every check, in the order of the report.
const CHECKS: [&str; 16] = [
    "crd",
    "singleton",
    "values",
    "settings",
    "status",
    "workloads",
    "controller-access",
    "controller-flags",
    "controller-pods",
    "daemon-access",
    "daemon-flags",
    "daemon-pods",
    "policy-server-access",
    "audit-scanner-access",
    "policy",
    "enforcement",
];

#[derive(clap::Args)]
pub struct Args {
    /// Ask whether what is stored would pass these settings, in place of the deployed policy's
    #[arg(long, value_name = "FILE")]
    settings: Option<PathBuf>,
    /// Leave out a check
    #[arg(long, value_name = "CHECK", value_delimiter = ',', value_parser = PossibleValuesParser::new(CHECKS))]
    skip: Vec<String>,
    /// Fail on warnings too
    #[arg(long)]
    deny_warnings: bool,
    /// The namespace of bootc-operator's workloads [default: any]
    #[arg(short, long, value_parser = api::name)]
    namespace: Option<String>,
    /// The controller's service account [default: the one its Deployment names]
    #[arg(long, value_name = "NAME", value_parser = api::name)]
    controller_account: Option<String>,
    /// The daemon's service account [default: the one its DaemonSet names]
    #[arg(long, value_name = "NAME", value_parser = api::name)]
    daemon_account: Option<String>,
    /// The namespace of the policy server and the audit scanner [default: where the policy server runs]
    #[arg(long, value_name = "NAME", value_parser = api::name)]
    kubewarden_namespace: Option<String>,
    /// The policy server's service account [default: the one its PolicyServer names]
    #[arg(long, value_name = "NAME", value_parser = api::name)]
    policy_server_account: Option<String>,
    /// The audit scanner's service account
    #[arg(long, value_name = "NAME", default_value = "audit-scanner", value_parser = api::name)]
    audit_scanner_account: String,
    /// The ClusterAdmissionPolicy [default: the one with our name, module or settings]
    #[arg(long, value_name = "NAME", value_parser = api::name)]
    policy: Option<String>,
    /// How to print the result
    #[arg(short, long, default_value = "text")]
    output: Format,
    #[command(flatten)]
    cluster: ClusterArgs,
}

/// What every check needs.
struct Doctor<'a> {
    api: Api,
    args: &'a Args,
    /// kubectl, aimed at the cluster that is being examined.
    kubectl: String,
    stored: Result<Vec<Stored>, Faults>,
    /// The installed CRD, if it could be read.
    crd: Option<Crd>,
}

impl Doctor<'_> {
    fn wants(&self, check: &str) -> bool {
        !self.args.skip.iter().any(|skipped| skipped == check)
    }
}

pub async fn run(args: Args) -> Exit {
    let (parts, faults) = examine(&args)
        .await
        .map_or_else(|faults| (Vec::new(), faults), |parts| (parts, Vec::new()));
    let any = |status| parts.iter().any(|part| part.status == status);
    let exit = match () {
        () if any(Status::Fault) || args.deny_warnings && any(Status::Warning) => Exit::Fault,
        () if any(Status::Unknown) || !faults.is_empty() => Exit::CouldNotRun,
        () => Exit::Fine,
    };
    let findings = finding::merged(parts);
    match args.output {
        Format::Json => print(&print::json(
            &json!({"healthy": exit == Exit::Fine, "checks": findings, "skipped": args.skip, "diagnostics": faults}),
        )),
        Format::Text => {
            log(&print::underlined(&faults));
            print(&finding::text(&findings));
            if !args.skip.is_empty() {
                print(&format!("skipped  {}\n", args.skip.join(", ")));
            }
        }
    }
    exit
}

async fn examine(args: &Args) -> Result<Vec<Finding>, Faults> {
    let proposed = args.settings.as_ref().map(|path| {
        input::read(path).and_then(|(name, text)| PolicySettings::from_file(&name, &text))
    });
    let proposed = proposed.transpose()?;
    let api = args.cluster.connect().await?;
    let stored = api.configurations().await;
    // Every other request would fail in the same way, each after its own timeout.
    if let Err(faults) = &stored
        && faults.iter().any(|fault| {
            matches!(fault.code, Code::Unreachable | Code::TimedOut | Code::Unauthenticated)
        })
    {
        return Err(faults.clone());
    }
    let definition = api.definition().await;
    let crd = definition.iter().flatten().find_map(schema);
    let doctor = Doctor { api, args, kubectl: args.cluster.command("kubectl"), stored, crd };

    let guards = Guards::read(&doctor).await;
    let mut parts = resource::crd(&doctor, &definition);
    parts.extend(resource::examine(&doctor, &guards, proposed));
    for component in COMPONENTS {
        parts.extend(workloads::examine(&doctor, component).await);
    }
    parts.extend(guards.examine(&doctor).await);
    parts.retain(|part| doctor.wants(&part.id));
    parts.sort_by_key(|part| CHECKS.iter().position(|check| *check == part.id));
    Ok(parts)
}

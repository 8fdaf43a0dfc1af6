//! `doctor`: finds the failures that make no noise.

mod access;
mod finding;
mod policy;
mod resource;
mod workloads;

use bootc_config::Code;
use bootc_config::internal::resource::{COMPONENTS, NAMESPACE};
use serde_json::json;

use crate::api::{self, Api, ClusterArgs, Faults};
use crate::output::{self, Exit, Format, log, print};
use finding::{Finding, Status};

#[derive(clap::Args)]
pub struct Args {
    /// The namespace of bootc-operator's workloads
    #[arg(short, long, default_value = NAMESPACE, value_parser = api::name)]
    namespace: String,
    /// The controller's service account [default: the one its Deployment names]
    #[arg(long, value_name = "NAME", value_parser = api::name)]
    controller_account: Option<String>,
    /// The daemon's service account [default: the one its DaemonSet names]
    #[arg(long, value_name = "NAME", value_parser = api::name)]
    daemon_account: Option<String>,
    /// The namespace of the policy server and the audit scanner
    #[arg(long, value_name = "NAME", default_value = "kubewarden", value_parser = api::name)]
    kubewarden_namespace: String,
    /// The policy server's service account
    #[arg(long, value_name = "NAME", default_value = "policy-server", value_parser = api::name)]
    policy_server_account: String,
    /// The audit scanner's service account
    #[arg(long, value_name = "NAME", default_value = "audit-scanner", value_parser = api::name)]
    audit_scanner_account: String,
    /// The ClusterAdmissionPolicy [default: bootc-config, or else one whose rules name our resource]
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
}

pub async fn run(args: Args) -> Exit {
    let (findings, faults) = examine(&args)
        .await
        .map_or_else(|faults| (Vec::new(), faults), |findings| (findings, Vec::new()));
    let any = |status| findings.iter().any(|finding| finding.status == status);
    let exit = match () {
        () if any(Status::Fault) => Exit::Fault,
        () if any(Status::Unknown) || !faults.is_empty() => Exit::CouldNotRun,
        () => Exit::Fine,
    };
    match args.output {
        Format::Json => print(&output::json(
            &json!({"healthy": exit == Exit::Fine, "checks": findings, "diagnostics": faults}),
        )),
        Format::Text => {
            log(&output::underlined(&faults));
            print(&finding::text(&findings));
        }
    }
    exit
}

async fn examine(args: &Args) -> Result<Vec<Finding>, Faults> {
    let doctor = Doctor {
        api: args.cluster.connect().await?,
        args,
        kubectl: args.cluster.command("kubectl"),
    };
    let stored = doctor.api.configurations().await;
    // Every other request would fail in the same way, each after its own timeout.
    if let Err(faults) = &stored
        && faults.iter().any(|fault| {
            matches!(fault.code, Code::Unreachable | Code::TimedOut | Code::Unauthenticated)
        })
    {
        return Err(faults.clone());
    }
    let deployed = policy::Deployed::find(&doctor).await;
    let required_name = deployed.settings.required_name();
    let mut findings = vec![
        resource::crd(&doctor).await,
        resource::count(&doctor, &stored, required_name),
        resource::values(&doctor, &stored),
    ];
    for component in COMPONENTS {
        findings.extend(workloads::examine(&doctor, component, &stored).await);
    }
    findings.extend(deployed.examine(&doctor, &stored).await);
    Ok(findings)
}

//! Makes sure that a new pod can start, and decides which workloads need one.

use bootc_config::internal::installed::load;
use bootc_config::internal::resource::COMPONENTS;
use bootc_config::{Code, Diagnostic, Value};

use super::Options;
use crate::cluster::access::Access;
use crate::cluster::api::{Api, ClusterArgs, is_forbidden};
use crate::cluster::evidence::Expected;
use crate::cluster::resource::{Stored, at_most_one};
use crate::cluster::survey::Survey;
use crate::cluster::workloads::{Found, Workload};
use crate::snapshot::Faults;

#[derive(Clone, Copy, PartialEq)]
pub enum Need {
    Nothing,
    /// The pods are current. The checksum saves the next run from reading their logs.
    Record,
    Restart,
}

pub struct Step {
    pub workload: Workload,
    pub expected: Expected,
    pub need: Need,
    pub reason: String,
    pub current_pods: Option<usize>,
    /// What the stale pods run with, which is the way back.
    pub old_values: Option<Vec<Value>>,
}

/// The controller's steps come first. An error means that nothing may be touched.
pub async fn make(
    api: &Api,
    cluster: &ClusterArgs,
    options: &Options,
    unstored: Option<Stored>,
    warnings: &mut Faults,
) -> Result<Vec<Step>, Faults> {
    let all = match unstored {
        Some(object) => vec![object],
        None => api.configurations().await?,
    };
    let stored = at_most_one(&all).map_err(|fault| vec![fault])?;
    let mut faults = stored.and_then(|stored| load(&stored.json, None).err()).unwrap_or_default();
    let mut workloads = Vec::new();
    for component in COMPONENTS {
        let found = Found::search(api, component, options.namespace.as_deref()).await;
        match (found.remark(), &found.obstacle) {
            (_, Some(obstacle)) if found.is_blind() => faults.extend(obstacle.iter().cloned()),
            (remark, _) => {
                warnings.extend(remark.map(|remark| Diagnostic::warning(Code::Workloads, remark)))
            }
        }
        workloads.extend(found.workloads);
    }
    for workload in &workloads {
        faults.extend(workload.broken_flags());
        let access = Access::ask(api, &workload.namespace, &workload.account, &["list"]).await;
        match &access.missing {
            Ok(missing) if missing.is_empty() => {}
            Ok(_) => {
                let message = format!(
                    "a new pod of {workload} could not start, as {} may not list configurations",
                    access.who()
                );
                faults.push(
                    Diagnostic::error(Code::Workloads, message)
                        .help(format!("run: {}", access.grant(&cluster.command("kubectl")))),
                );
            }
            Err(unasked) => faults.extend(unasked.iter().cloned()),
        }
    }
    if workloads.is_empty() && faults.is_empty() {
        let fault = Diagnostic::error(
            Code::Workloads,
            "there is no workload of bootc-operator to bring the values to",
        );
        faults.push(fault.help("check --context and --namespace"));
    }
    if !faults.is_empty() {
        return Err(faults);
    }

    let (crd, mut steps) = (api.crd().await?, Vec::new());
    for workload in workloads {
        let expected = Expected::new(&workload, stored, crd.as_ref())?;
        let mut step = Step {
            workload,
            expected,
            need: Need::Nothing,
            reason: String::new(),
            current_pods: None,
            old_values: None,
        };
        decide(api, &mut step, options.force).await?;
        steps.push(step);
    }
    Ok(steps)
}

async fn decide(api: &Api, step: &mut Step, force: bool) -> Result<(), Faults> {
    let (workload, expected) = (&step.workload, &step.expected);
    let is_recorded = workload.checksum.as_ref() == Some(&expected.checksum);
    if is_recorded && !force {
        step.reason = match workload.progress.is_complete {
            true => "an earlier rollout brought it these values".into(),
            false => {
                "a rollout of these values has begun, and is not complete; doctor shows its pods"
                    .into()
            }
        };
        return Ok(());
    }
    let mut pods = match workload.pods(api).await {
        Err(faults) if is_forbidden(&faults) => Vec::new(),
        other => other?,
    };
    workload.read_logs(api, &mut pods).await;
    let survey = Survey::of(&pods, expected);
    // A pod that has yet to start will load the right values by itself. One that crashes may wait minutes for its next try.
    let is_current =
        !survey.current.is_empty() && survey.current.len() + survey.pending.len() == pods.len();
    step.need = match (is_current, is_recorded) {
        (false, _) => Need::Restart,
        (true, false) => Need::Record,
        (true, true) => Need::Nothing,
    };
    (step.reason, step.current_pods, step.old_values) =
        (survey.describe(expected), Some(survey.current.len()), survey.old_values);
    Ok(())
}

/// Fails unless a new pod would still load what the step was planned for.
pub async fn confirm(api: &Api, step: &Step) -> Result<(), Faults> {
    let all = api.configurations().await?;
    let now = Expected::new(
        &step.workload,
        at_most_one(&all).map_err(|fault| vec![fault])?,
        api.crd().await?.as_ref(),
    )?;
    if now.checksum == step.expected.checksum { Ok(()) } else { Err(changed_meanwhile()) }
}

pub fn changed_meanwhile() -> Faults {
    vec![
        Diagnostic::error(
            Code::Conflict,
            "the configuration or the workload changed while this ran",
        )
        .help("run this again"),
    ]
}

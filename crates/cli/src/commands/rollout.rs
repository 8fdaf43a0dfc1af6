//! `rollout`: reads the cluster, takes one step, and reads again.

use std::time::{Duration, Instant};

use bootc_config::Code;

use super::cluster::{ClusterArgs, parse_name, parse_wait};
use crate::judge::Exit;
use crate::judge::rollout::{self, Obstacle, Plan, Step, next_step, refusals};
use crate::print::progress::Report;
use crate::print::rollout::{self as words, Outcome};
use crate::print::shell::Aim;
use crate::print::{self, Format, print};
use crate::read::cluster::{Reader, Wanted};
use crate::snapshot::{COMPONENTS, Faults, Snapshot, Stored, Unread};
use crate::write;

const DEFAULT_WAIT: Duration = Duration::from_secs(600);
const POLL: Duration = Duration::from_secs(1);
/// A server that has never answered is likelier to be the wrong one than to be restarting.
const FIRST_ANSWER: Duration = Duration::from_secs(30);
/// How long a refusal must last to be believed, in a run that waits and in one that does not.
const REFUSAL: [Duration; 2] = [Duration::from_secs(8), Duration::from_secs(2)];
/// How long a run may outlast its deadline, while refusals come and go or a restart is contested.
const OVERTIME: Duration = Duration::from_secs(30);

#[derive(clap::Args)]
pub struct Options {
    /// Say what would be restarted, and change nothing
    #[arg(long)]
    pub dry_run: bool,
    /// How long to wait for busy nodes and for the new pods; 0 does not wait [default: 10m]
    #[arg(long, value_name = "DURATION", value_parser = parse_wait)]
    pub wait: Option<Duration>,
    /// Restart even while a node is busy, or would not get its daemon back
    #[arg(long)]
    pub force: bool,
    /// The namespace of bootc-operator's workloads [default: any]
    #[arg(short, long, value_parser = parse_name)]
    pub namespace: Option<String>,
}

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    options: Options,
    /// How to print the result
    #[arg(short, long, default_value = "text")]
    output: Format,
    #[command(flatten)]
    cluster: ClusterArgs,
}

pub async fn run(args: Args) -> Exit {
    let outcome = match args.cluster.connect().await {
        Ok(api) => roll(Reader::new(api).await, &args.cluster.aim(), &args.options, None).await,
        Err(diagnostics) => {
            Outcome { dry_run: args.options.dry_run, diagnostics, ..Outcome::default() }
        }
    };
    match args.output {
        Format::Json => print(&print::json(&outcome)),
        Format::Text => outcome.print(),
    }
    Exit::of(&outcome.diagnostics)
}

/// `unstored` is the result of a dry run of `apply`, which stands in for what is stored.
pub async fn roll(
    mut reader: Reader,
    aim: &Aim,
    asked: &Options,
    unstored: Option<Stored>,
) -> Outcome {
    let wait = if asked.dry_run { Duration::ZERO } else { asked.wait.unwrap_or(DEFAULT_WAIT) };
    let mut options =
        rollout::Options { force: asked.force, waits: !wait.is_zero(), ..Default::default() };
    let namespace = asked.namespace.clone();
    let wanted = Wanted {
        namespace,
        pods: COMPONENTS.iter().collect(),
        bootc_nodes: true,
        ..Wanted::default()
    };
    let mut report = Report::default();
    let (started, grace) = (Instant::now(), REFUSAL[usize::from(!options.waits)]);
    let (mut refused, mut forbidden_since, mut has_answered) = ((0, started), None, false);

    let (cluster, faults) = loop {
        let reading = Instant::now();
        let mut cluster = reader.snapshot(&wanted).await;
        if asked.dry_run {
            pretend(&mut cluster, unstored.as_ref(), &options);
        }
        if refusals(&cluster) != refused.0 {
            refused = (refusals(&cluster), reading);
        }
        has_answered |= !cluster.searches.is_empty();
        let wait = if has_answered { wait } else { wait.min(FIRST_ANSWER) };
        let (is_late, is_over) = (started.elapsed() >= wait, started.elapsed() >= wait + OVERTIME);
        options.refusals_last = reading - refused.1 >= grace || is_over;
        report.update(&cluster, &options);
        let faults = match next_step(&cluster, &options) {
            Step::Done => Faults::new(),
            Step::Stop(fault) => words::fault(&fault, &cluster, aim, &report.entries),
            Step::Wait(obstacle) => {
                let faults = words::obstacle(&obstacle, &cluster, aim);
                if !is_late || matches!(obstacle, Obstacle::Refusal) {
                    report.waiting(&obstacle, &faults);
                    // A large fleet takes long to list, and is listed less often.
                    let left = wait.saturating_sub(started.elapsed());
                    tokio::time::sleep((reading.elapsed() * 3).min(left).max(POLL)).await;
                    reader.refresh().await;
                    continue;
                }
                faults
            }
            Step::Restart(workload, target) => {
                let done = match asked.dry_run {
                    true => Ok(true),
                    false => write::workloads::restart(&reader.api, workload, &target).await,
                };
                match done.map_err(Unread::Failed) {
                    Ok(true) => {
                        report.restarted(workload);
                        options.begun.push((workload.id.clone(), target));
                        continue;
                    }
                    Ok(false) if is_over => vec![words::contested(&workload.id)],
                    Err(failure)
                        if is_late || !is_passing(&failure, &mut forbidden_since, grace) =>
                    {
                        failure.faults().to_vec()
                    }
                    // The next snapshot shows whether the patch was stored.
                    Ok(false) | Err(_) => {
                        tokio::time::sleep(POLL).await;
                        continue;
                    }
                }
            }
        };
        break (cluster, faults);
    };
    let mut outcome =
        Outcome { dry_run: asked.dry_run, workloads: report.entries, diagnostics: Faults::new() };
    if let Ok(plan) = Plan::of(&cluster) {
        outcome.diagnostics.extend(plan.caveats.iter().map(words::caveat));
        for survey in plan.surveys.iter().filter(|_| !asked.dry_run) {
            if let Some(record) = survey.record()
                && let Err(faults) =
                    write::workloads::record(&reader.api, survey.workload, &record).await
            {
                outcome.diagnostics.push(words::unrecorded(&survey.workload.id, &faults));
            }
        }
    }
    outcome.diagnostics.extend(faults);
    outcome
}

/// Whether a patch that failed may go through in a moment.
fn is_passing(failure: &Unread, first_refused: &mut Option<Instant>, grace: Duration) -> bool {
    failure.has(&[Code::Unreachable, Code::Unavailable, Code::TimedOut])
        || failure.has(&[Code::Forbidden, Code::Unauthenticated])
            && first_refused.get_or_insert_with(Instant::now).elapsed() < grace
}

/// Shows a dry run the cluster as if its writes had been stored.
fn pretend(cluster: &mut Snapshot, unstored: Option<&Stored>, options: &rollout::Options) {
    if let Some(object) = unstored {
        cluster.configs = Ok(vec![object.clone()]);
    }
    for workload in cluster.searches.iter_mut().flat_map(|search| &mut search.workloads) {
        if let Some((_, target)) = options.begun.iter().find(|(id, _)| *id == workload.id) {
            workload.template.restarted_for = Some(target.annotation(workload.generation));
        }
    }
}

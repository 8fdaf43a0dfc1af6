//! Each component: where it is deployed, its account, its image and its flags. And the CronJob.

use std::ops::Range;

use super::{Check, Finding, Options, Remark, Status, pods};
use crate::judge::expected::Loadable;
use crate::snapshot::{Faults, Field, Job, JobState, Precedence, Search, Snapshot, Workload};

/// The seconds that a Job may take to start, and to run. The second is six times the default wait.
const JOB_START: i64 = 300;
const JOB_RUN: i64 = 3600;

pub enum Fact<'s> {
    Found(&'s Workload),
    /// Not exactly one was found in a full search.
    Search(&'s Search),
    FixedImage(&'s Workload),
    LatestImage(&'s Workload),
    NoFlag,
    /// These flags and their words. Without the CRD's schema, which of the two wins is not known.
    Flags {
        workload: &'s Workload,
        uses: Vec<(&'static Field, Range<usize>)>,
        broken: Faults,
        precedence: Option<Precedence>,
    },
    JobSucceeded(&'s Job),
    JobRuns(&'s Job),
    JobFailed(&'s Job, &'s str),
    JobStuck(&'s Job),
}

fn found(status: Status, check: Check, fact: Fact<'_>) -> Finding<'_> {
    status.of(check, super::Fact::Workloads(fact))
}

pub fn findings<'s>(cluster: &'s Snapshot, options: &Options) -> Vec<Finding<'s>> {
    let (loadable, mut all) = (Loadable::of(cluster), jobs(cluster));
    for search in &cluster.searches {
        let [access_check, flags_check, pods_check] = Check::of(search.component);
        let is_unread = search.failure().is_some();
        let remarked =
            |check| found(Status::Warning, check, Fact::Search(search)).unknown_if(is_unread);
        all.extend((!search.is_plain()).then(|| remarked(Check::Workloads)));
        if let Some(access) = &search.assumed_access {
            let finding = Finding::of_access(access_check, access);
            all.push(match options.named_accounts.contains(&search.component) {
                true => finding,
                false => finding.remark(Remark::NoWorkloadSeen).unknown_if(is_unread),
            });
            all.extend([flags_check, pods_check].map(remarked));
        }
        for workload in &search.workloads {
            let mut own = pods::findings(cluster, workload, &loadable, pods_check);
            own.push(flags(cluster, workload, flags_check));
            let is_alone = search.workloads.len() == 1;
            all.extend(
                own.into_iter()
                    .map(|it| if is_alone { it } else { it.remark(Remark::Of(workload)) }),
            );
            all.extend([
                found(Status::Ok, Check::Workloads, Fact::Found(workload)),
                image(workload),
            ]);
            all.extend(
                workload.access.iter().map(|access| Finding::of_access(access_check, access)),
            );
        }
    }
    all
}

fn image(workload: &Workload) -> Finding<'_> {
    let image = &workload.template.container.image;
    let tag = image.rsplit('/').next().and_then(|name| name.split_once(':')).map(|(_, tag)| tag);
    match !image.contains('@') && tag.is_none_or(|tag| tag == "latest") {
        true => found(Status::Warning, Check::Images, Fact::LatestImage(workload)),
        false => found(Status::Ok, Check::Images, Fact::FixedImage(workload)),
    }
}

fn flags<'s>(cluster: &Snapshot, workload: &'s Workload, check: Check) -> Finding<'s> {
    let command = &workload.template.command;
    let uses = command.flags().uses;
    let broken = workload.template.expanded.broken_flags();
    if uses.is_empty() && broken.is_empty() {
        return found(Status::Ok, check, Fact::NoFlag);
    }
    let precedence = cluster.definition.is_ok().then(|| cluster.precedence());
    let status = if broken.is_empty() { Status::Warning } else { Status::Fault };
    found(status, check, Fact::Flags { workload, uses, broken, precedence })
}

/// Only the last Job that finished counts, and any that is active.
fn jobs(cluster: &Snapshot) -> Vec<Finding<'_>> {
    let jobs = match &cluster.jobs {
        Ok(jobs) => jobs,
        Err(unread) => return vec![Finding::unknown(Check::RolloutJob, unread)],
    };
    let is_active = |job: &&Job| matches!(job.state, JobState::Starting | JobState::Running);
    let last = jobs.iter().filter(|job| !is_active(job)).max_by_key(|job| job.created);
    let older_than = |job: &Job, seconds| cluster.age(job.created).is_some_and(|age| age > seconds);
    let judged = jobs.iter().filter(is_active).chain(last).map(|job| match &job.state {
        JobState::Complete => (Status::Ok, Fact::JobSucceeded(job)),
        JobState::Failed(reason) => (Status::Warning, Fact::JobFailed(job, reason)),
        JobState::Starting if older_than(job, JOB_START) => (Status::Warning, Fact::JobStuck(job)),
        JobState::Running if older_than(job, JOB_RUN) => (Status::Warning, Fact::JobStuck(job)),
        JobState::Starting | JobState::Running => (Status::Ok, Fact::JobRuns(job)),
    });
    judged.map(|(status, fact)| found(status, Check::RolloutJob, fact)).collect()
}

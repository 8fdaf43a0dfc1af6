//! The workloads, their pods, and the CronJob.

use std::ops::Range;

use serde_json::{Value, json};

use super::{Words, say};
use crate::judge::doctor::pods::{self, Verdict};
use crate::judge::doctor::workloads::Fact;
use crate::judge::health::Trouble;
use crate::print::pods::{cause, lasting, survey, troubles, way_out};
use crate::print::shell::{Aim, word};
use crate::print::workloads::{command, remark};
use crate::print::{count, escape, some_of, summary};
use crate::snapshot::{Field, Job, Precedence, Snapshot, Template, Workload};

pub(super) fn workloads(fact: &Fact<'_>, cluster: &Snapshot, aim: &Aim) -> Words {
    let named =
        |job: &Job| format!("job/{} in {}", escape(&job.name, 253), escape(&job.namespace, 63));
    let about = |verb: &str, job: &Job| {
        format!("{} -n {} {verb} job/{}", aim.kubectl(), word(&job.namespace), word(&job.name))
    };
    let image = |workload: &Workload| {
        format!("{} runs {}", workload.id, escape(&workload.template.container.image, 300))
    };
    match fact {
        Fact::Found(workload) => say(workload.id.to_string()),
        Fact::Search(search) => say(remark(search)),
        Fact::FixedImage(workload) => say(image(workload)),
        Fact::LatestImage(workload) => say(format!(
            "{}, whose tag is latest, so a restart may also upgrade it",
            image(workload)
        ))
        .help("name bootc-operator's image by version or by digest"),
        Fact::NoFlag => say("no flag competes with the resource"),
        Fact::Flags { workload, uses, broken, precedence } => {
            let overlaps = uses.iter().map(|(field, _)| match precedence {
                Some(Precedence::FlagWins) => format!("--{} shadows {}", field.flag, field.path()),
                _ => format!("--{} and {} set the same thing, and which of them counts depends on this version of bootc-operator", field.flag, field.path()),
            });
            let patch = word(removal(&workload.template, uses).to_string());
            say(if broken.is_empty() {
                overlaps.collect::<Vec<_>>().join(", ")
            } else {
                summary(broken)
            })
            .help("the fix removes these flags, which restarts the pods with the resource's values")
            .fix(format!("{} --type json -p {patch}", command(aim, "patch", &workload.id)))
        }
        Fact::JobSucceeded(job) => say(format!("{} succeeded", named(job))),
        Fact::JobRuns(job) => say(format!("{} is running", named(job))),
        Fact::JobFailed(job, reason) => {
            say(format!("the last rollout, {}, failed: {}", named(job), escape(reason, 200)))
                .help(format!("its log says why: {}", about("logs", job)))
        }
        Fact::JobStuck(job) => say(format!(
            "{} has been stuck{}, and blocks every later rollout",
            named(job),
            lasting(cluster.age(job.created))
        ))
        .help(format!("first see why: {}", about("describe", job)))
        .fix(about("delete", job)),
    }
}

/// A JSON patch that takes out the words of `uses`, unless they have changed.
fn removal(
    Template { command, container, .. }: &Template,
    uses: &[(&Field, Range<usize>)],
) -> Value {
    let positions = uses.iter().flat_map(|(_, range)| range.clone()).rev();
    let removal = |at: usize| {
        let in_args = at.checked_sub(container.command_length);
        let (list, position) = in_args.map_or(("command", at), |position| ("args", position));
        let path = format!("/spec/template/spec/containers/{}/{list}/{position}", container.index);
        [
            json!({"op": "test", "path": path, "value": command.words[at]}),
            json!({"op": "remove", "path": path}),
        ]
    };
    positions.map(|position| command.program_start() + position).flat_map(removal).collect()
}

pub(super) fn pods(fact: &pods::Fact<'_>, cluster: &Snapshot, aim: &Aim) -> Words {
    let (own, verdict) = match fact {
        pods::Fact::Values(own, verdict) => (own, verdict),
        pods::Fact::Troubles(workload, all) => {
            return say(troubles(cluster, all)).help(way_out(aim, workload, all));
        }
        pods::Fact::Crashing(all) => {
            let crashes = || {
                all.iter().filter_map(|it| {
                    if let Trouble::Crashing(pod, crash) = it { Some((pod, crash)) } else { None }
                })
            };
            let told = crashes().min_by_key(|(_, crash)| !matches!(crash.cause, Some(Ok(_))));
            let (names, cause) =
                (some_of(crashes().map(|(pod, _)| &*pod.name)), told.map(|(_, it)| cause(it)));
            return say(format!(
                "{} in CrashLoopBackOff ({names}): {}",
                count(all.len(), "pod"),
                cause.unwrap_or_default()
            ))
            .help("mend what the error names; each pod then starts by itself");
        }
    };
    let (workload, words) = (&own.workload.id, say(survey(own)));
    let restart = match own.is_due(false) {
        true => format!("{} -n {}", aim.ours("rollout"), word(&workload.namespace)),
        false => command(aim, "rollout restart", workload),
    };
    match verdict {
        Verdict::Current | Verdict::Loading => words,
        Verdict::NoneRuns => say(format!("no pod runs: {}", words.message)).help("kubectl describe pod says more"),
        Verdict::NoPod => say(format!("{workload} has no pod")),
        Verdict::ReadsAFile => say(format!("{workload} loads a file, and not the cluster's configuration")).help("remove --file from its command"),
        Verdict::DoesNotLoad => say(format!(
            "{workload} shows no sign of reading the configuration: it does not run under exec, and no pod's log starts with a loader's line"
        ))
        .help("put bootc-config exec before it with our kustomize component; if it has its own loader, restart it for a fresh log"),
        Verdict::UnderWay => words.help("a rollout is under way"),
        Verdict::Stale => words.fix(restart),
        Verdict::Unreadable => words.help("this needs get on pods/log, and nodes that answer"),
        Verdict::Silent => words.help("only a restart makes sure").fix(restart),
    }
}

//! How far a rollout is: a bar on a terminal, and plain lines in a log.

use std::io::IsTerminal;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::log;
use super::rollout::{Action, Entry};
use crate::judge::rollout::{Obstacle, Options, Plan};
use crate::snapshot::{Faults, Snapshot, Workload, WorkloadRef};

/// What a run has seen and done so far.
#[derive(Default)]
pub struct Report {
    pub entries: Vec<Entry>,
    progress: Progress,
}

impl Report {
    /// The entry of a restarted workload keeps the reason for its restart.
    pub fn update(&mut self, cluster: &Snapshot, options: &Options) {
        let Ok(plan) = Plan::of(cluster) else { return };
        let mut earlier = std::mem::take(&mut self.entries);
        let mut newest = None;
        for survey in &plan.surveys {
            let id = &survey.workload.id;
            let restarted =
                earlier.extract_if(.., |it| it.id == *id && it.action == Action::Restarted).next();
            let action =
                if survey.is_due(options.force) { Action::Held } else { Action::Unchanged };
            let mut entry = restarted.unwrap_or_else(|| Entry::new(survey, action));
            if entry.action == Action::Restarted && options.waits {
                let current = *entry.current_pods.insert(survey.current().count());
                newest = Some((id, current, survey.workload.progress.desired));
            }
            self.entries.push(entry);
        }
        newest
            .into_iter()
            .for_each(|(id, current, desired)| self.progress.show(id, current, desired));
    }

    pub fn restarted(&mut self, workload: &Workload) {
        let entries = self.entries.iter_mut();
        for entry in entries.filter(|entry| entry.id == workload.id) {
            (entry.action, entry.current_pods) = (Action::Restarted, None);
        }
    }

    pub fn waiting(&mut self, obstacle: &Obstacle<'_>, faults: &Faults) {
        // The count of pods says as much as these would.
        if !matches!(obstacle, Obstacle::Refusal | Obstacle::UnderWay(..) | Obstacle::Starting(..))
        {
            faults.iter().take(1).for_each(|fault| self.progress.waiting(&fault.message));
        }
    }
}

#[derive(Default)]
struct Progress {
    bar: Option<ProgressBar>,
    counts: String,
    obstacle: String,
}

impl Progress {
    fn show(&mut self, workload: &WorkloadRef, done: usize, total: usize) {
        let counts = format!("{workload}: {done} of {total} pods show the new values\n");
        if std::io::stderr().is_terminal() {
            let bar = self.bar.get_or_insert_with(|| {
                let style =
                    ProgressStyle::with_template("{msg} [{wide_bar}] {human_pos}/{human_len} pods");
                let style = style.expect("the template is valid").progress_chars("=> ");
                ProgressBar::new(0).with_style(style).with_finish(ProgressFinish::AndClear)
            });
            bar.set_message(workload.to_string());
            bar.set_length(total as u64);
            bar.set_position(done as u64);
        } else if counts != self.counts {
            log(&counts);
            self.counts = counts;
        }
    }

    /// Says what the run waits for, unless only the ages in `obstacle` have changed.
    fn waiting(&mut self, obstacle: &str) {
        let ageless = obstacle.replace(|c: char| c.is_ascii_digit(), "");
        if ageless != self.obstacle {
            let say = || log(&format!("waiting: {obstacle}\n"));
            self.bar.as_ref().map_or_else(say, |bar| bar.suspend(say));
            self.obstacle = ageless;
        }
    }
}

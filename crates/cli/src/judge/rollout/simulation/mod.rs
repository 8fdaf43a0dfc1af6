//! Drives `next_step` through generated histories, and holds each step to the seven promises by the
//! model's own truth.

mod world;

use rstest::rstest;
use world::{BOTH, Phase, Running, World};

use super::{Fault, Obstacle, Options, Plan, Step, next_step};
use crate::judge::doctor::{Check, Status, pods};
use crate::judge::expected::Loadable;
use crate::judge::fixtures::access;
use crate::snapshot::{Pod, Snapshot, State, Target, Workload};

const HISTORIES: u64 = 10_000;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Promise {
    NoFalseSuccess,
    NoRestartIntoABadState,
    ControllerFirst,
    NoHarmToANode,
    NoNeedlessRestart,
    Converges,
    FailureStaysVisible,
}

/// Takes a guard away, by hiding from `next_step` what the guard goes by.
type Sabotage = fn(&mut Snapshot, &mut Options);

struct History {
    random: fastrand::Rng,
    world: World,
    sabotage: Sabotage,
    seen: Seen,
}

/// Shows that the histories reach what they are meant to.
#[derive(Clone, Copy, Debug, Default)]
struct Seen {
    restarts: usize,
    successes: usize,
    failures: usize,
    contested: usize,
}

fn keep(promise: Promise, holds: bool) -> Result<(), Promise> {
    holds.then_some(()).ok_or(promise)
}

fn index(workload: &Workload) -> usize {
    BOTH.iter().position(|component| *component == workload.id.component).unwrap()
}

impl World {
    fn live(&self, set: usize) -> impl Iterator<Item = &Running> {
        self.sets[set].pods.iter().filter(|pod| pod.phase != Phase::Terminating)
    }

    fn is_well(&self, set: usize, pod: &Running) -> bool {
        pod.phase == Phase::Ready
            && !self.nodes[pod.node].is_down
            && pod.period == self.would_load(set)
    }

    /// Every desired pod exists, is Ready and runs with what it would load now.
    fn is_done(&self, set: usize) -> bool {
        self.live(set).all(|pod| self.is_well(set, pod))
            && self.homes(set).iter().all(|node| self.live(set).any(|pod| pod.node == *node))
    }

    /// Only a log could show its values, and that has rotated.
    fn has_a_mute_pod(&self, set: usize) -> bool {
        !self.sets[set].pins && self.live(set).any(|pod| pod.is_rotated)
    }
}

impl History {
    fn new(seed: u64, sabotage: Sabotage) -> Self {
        let mut random = fastrand::Rng::with_seed(seed);
        Self { world: World::new(&mut random), random, sabotage, seen: Seen::default() }
    }

    fn run(&mut self) -> Result<Seen, Promise> {
        for _ in 0..self.random.usize(1..4) {
            for _ in 0..self.random.usize(1..5) {
                self.world.befall(&mut self.random);
                self.world.tick(self.random.i64(1..200));
            }
            // Few steps stand for a run that times out, or is interrupted.
            let (force, waits, steps) =
                (self.random.u8(..5) == 0, self.random.u8(..4) > 0, self.random.usize(1..7));
            self.roll(Options { force, waits, ..Options::default() }, steps, true)?;
        }
        self.world.heal();
        self.world.tick(1);
        let is_success = self.roll(Options { waits: true, ..Options::default() }, 30, false)?;
        // With no configuration, nothing can tell whether one came and went before a log rotated.
        let cannot_tell =
            self.world.config.is_none() && (0..2).any(|set| self.world.has_a_mute_pod(set));
        keep(Promise::Converges, is_success || cannot_tell).map(|()| self.seen)
    }

    /// One run, as the command makes it. True for exit 0 after waiting.
    fn roll(
        &mut self,
        mut options: Options,
        steps: usize,
        has_events: bool,
    ) -> Result<bool, Promise> {
        for step in (0..steps).rev() {
            if has_events && self.random.u8(..4) == 0 {
                self.world.befall(&mut self.random);
            }
            let (mut cluster, mut shown) = (self.world.snapshot(), options.clone());
            (self.sabotage)(&mut cluster, &mut shown);
            let is_success = match next_step(&cluster, &shown) {
                Step::Restart(workload, target) => {
                    let set = index(workload);
                    self.check_restart(set, &options)?;
                    keep(
                        Promise::NoNeedlessRestart,
                        !options.begun.contains(&(workload.id.clone(), target.clone())),
                    )?;
                    // A rival that read the same snapshot gets its patch in first. The server then refuses ours.
                    let is_contested = has_events && self.random.u8(..8) == 0;
                    self.seen.contested += usize::from(is_contested);
                    self.restart(set, &target);
                    options.begun.extend((!is_contested).then(|| (workload.id.clone(), target)));
                    if self.random.bool() {
                        self.world.tick(1);
                    }
                    continue;
                }
                Step::Wait(obstacle) => {
                    self.check_obstacle(&obstacle)?;
                    if step > 0 && options.waits {
                        (0..self.random.usize(1..6))
                            .for_each(|_| self.world.tick(self.random.i64(1..20)));
                        continue;
                    }
                    false
                }
                Step::Stop(fault) => self.check_fault(&fault).map(|()| false)?,
                Step::Done => options.waits,
            };
            keep(
                Promise::NoFalseSuccess,
                !is_success || (0..2).all(|set| self.world.is_done(set)),
            )?;
            *if is_success { &mut self.seen.successes } else { &mut self.seen.failures } += 1;
            self.check_doctor(&cluster)?;
            if !self.world.sets[0].pins {
                for survey in Plan::of(&cluster).iter().flat_map(|plan| &plan.surveys) {
                    let set = &mut self.world.sets[index(survey.workload)];
                    set.record = survey.record().or(set.record.take());
                }
            }
            return Ok(is_success);
        }
        Ok(false)
    }

    fn restart(&mut self, set: usize, target: &Target) {
        let set = &mut self.world.sets[set];
        set.note = Some(target.annotation(set.generation));
        (set.generation, set.restarts) = (set.generation + 1, set.restarts + 1);
        self.seen.restarts += 1;
    }

    fn check_restart(&self, set: usize, options: &Options) -> Result<(), Promise> {
        let world = &self.world;
        keep(
            Promise::NoRestartIntoABadState,
            world.would_load(set).is_some() && !world.breaks_the_limit(),
        )?;
        if set == 1 {
            let is_failing = world.live(0).any(|pod| {
                matches!(pod.phase, Phase::Crashed | Phase::Unloaded)
                    && !world.nodes[pod.node].is_down
            });
            let is_ready =
                world.live(0).all(|pod| pod.phase == Phase::Ready) && world.has_a_mute_pod(0);
            keep(
                Promise::ControllerFirst,
                !is_failing && (!options.waits || world.is_done(0) || is_ready),
            )?;
        }
        let is_busy = world.nodes.iter().any(|node| node.activity.is_some());
        let strands = set == 1 && world.live(1).any(|pod| world.nodes[pod.node].is_tainted);
        keep(Promise::NoHarmToANode, options.force || !(is_busy || strands))?;
        let is_stale =
            world.live(set).any(|pod| pod.period.is_some() && pod.period != world.would_load(set));
        keep(
            Promise::NoNeedlessRestart,
            (is_stale || world.has_a_mute_pod(set)) && world.sets[set].restarts == 0,
        )
    }

    fn truth<'w>(&'w self, workload: &Workload, pod: &Pod) -> &'w Running {
        self.world.sets[index(workload)].pods.iter().find(|it| it.name == pod.name).unwrap()
    }

    /// A run that waits on pods blames the right one.
    fn check_obstacle(&self, obstacle: &Obstacle<'_>) -> Result<(), Promise> {
        use crate::judge::health::Trouble::{Missing, NodeDown};
        let (Obstacle::Pods(workload, _) | Obstacle::UnderWay(workload, _)) = obstacle else {
            return Ok(());
        };
        let (world, set) = (&self.world, index(workload));
        let lost = world.sets[set].pods.iter().any(|pod| world.nodes[pod.node].is_down);
        let all_ready = world.sets[set].pods.iter().all(|pod| pod.phase == Phase::Ready);
        let is_named = match obstacle {
            Obstacle::Pods(_, troubles) => match &troubles[0] {
                NodeDown(pod, _) => world.nodes[self.truth(workload, pod).node].is_down,
                Missing(..) => all_ready && !lost,
                _ => !all_ready && !lost,
            },
            _ => all_ready && !lost,
        };
        keep(Promise::FailureStaysVisible, is_named)
    }

    /// A reboot is no crash.
    fn check_fault(&self, fault: &Fault<'_>) -> Result<(), Promise> {
        let Fault::Crashed(workload, pod, _) = fault else { return Ok(()) };
        keep(
            Promise::FailureStaysVisible,
            matches!(self.truth(workload, pod).phase, Phase::Crashed | Phase::Unloaded),
        )
    }

    fn check_doctor(&self, cluster: &Snapshot) -> Result<(), Promise> {
        let loadable = Loadable::of(cluster);
        // The access check covers an account that may not list, and without the nodes it says so.
        cluster.workloads().filter(|_| !self.world.is_denied && cluster.nodes.is_ok()).try_for_each(
            |workload| {
                let findings = pods::findings(cluster, workload, &loadable, Check::DaemonPods);
                let is_ok = findings.iter().all(|finding| finding.status == Status::Ok);
                keep(Promise::NoFalseSuccess, !is_ok || self.world.is_done(index(workload)))
            },
        )
    }
}

#[test]
fn every_history_keeps_every_promise() {
    let lanes = std::thread::available_parallelism().unwrap().get();
    let lane = |first: u64| {
        let run = |seed| {
            let mut history = History::new(seed, |_, _| {});
            history.run().unwrap_or_else(|promise| {
                panic!("seed {seed} breaks {promise:?} in {:?}", history.world)
            })
        };
        (first..HISTORIES).step_by(lanes).map(run).collect::<Vec<_>>()
    };
    let all: Vec<Seen> = std::thread::scope(|scope| {
        let threads: Vec<_> =
            (0..lanes as u64).map(|first| scope.spawn(move || lane(first))).collect();
        threads.into_iter().flat_map(|thread| thread.join().unwrap()).collect()
    });
    let counts: [fn(&Seen) -> usize; 4] =
        [|it| it.restarts, |it| it.successes, |it| it.failures, |it| it.contested];
    let totals = counts.map(|count| all.iter().map(count).sum::<usize>());
    assert!(all.len() as u64 == HISTORIES && totals.iter().all(|total| *total > 200), "{totals:?}");
}

fn workloads(cluster: &mut Snapshot) -> impl Iterator<Item = &mut Workload> {
    cluster.searches.iter_mut().flat_map(|search| &mut search.workloads)
}

fn pods(cluster: &mut Snapshot) -> impl Iterator<Item = &mut Pod> {
    workloads(cluster).flat_map(|workload| &mut workload.pods).flatten()
}

fn without_notes(cluster: &mut Snapshot, options: &mut Options) {
    pods(cluster).for_each(|pod| pod.restarted_for = None);
    workloads(cluster).for_each(|workload| workload.template.restarted_for = None);
    options.begun.clear();
}

/// The pods are taken to have the values that they were restarted for.
fn trusting_notes(cluster: &mut Snapshot, _: &mut Options) {
    let Ok(Some(stored)) = Loadable::of(cluster).map(|it| it.stored.cloned()) else { return };
    let pinned = crate::judge::fixtures::pinned(Some(&stored));
    pods(cluster)
        .filter(|pod| pod.restarted_for.is_some())
        .for_each(|pod| pod.pinned = Some(pinned.clone()));
}

fn with_lasting_records(cluster: &mut Snapshot, _: &mut Options) {
    workloads(cluster)
        .flat_map(|it| &mut it.record)
        .for_each(|record| record.before = crate::snapshot::Timestamp::MAX);
}

#[rstest]
#[case::the_evidence(trusting_notes, Promise::NoFalseSuccess)]
#[case::the_time_of_a_record(with_lasting_records, Promise::NoFalseSuccess)]
#[case::readiness(|it: &mut Snapshot, _: &mut Options| pods(it).filter(|pod| pod.started.is_some()).for_each(|pod| pod.state = State::Running { is_ready: true }), Promise::NoFalseSuccess)]
#[case::the_desired_count(|it: &mut Snapshot, _: &mut Options| workloads(it).for_each(|it| it.progress = crate::snapshot::Progress { is_reported: true, ..Default::default() }), Promise::NoFalseSuccess)]
#[case::the_singleton_rule(|it: &mut Snapshot, _: &mut Options| it.configs.iter_mut().for_each(|all| all.retain(|it| it.name().starts_with('c'))), Promise::NoRestartIntoABadState)]
#[case::the_access_check(|it: &mut Snapshot, _: &mut Options| workloads(it).for_each(|it| it.access = Some(access("a", &[]))), Promise::NoRestartIntoABadState)]
#[case::the_limits(|it: &mut Snapshot, _: &mut Options| it.guards.policies = Ok(None), Promise::NoRestartIntoABadState)]
#[case::doubting_a_refusal(|_: &mut Snapshot, options: &mut Options| options.refusals_last = true, Promise::NoRestartIntoABadState)]
#[case::the_controller_first(|it: &mut Snapshot, _: &mut Options| it.searches.iter_mut().take(1).for_each(|it| it.workloads.clear()), Promise::ControllerFirst)]
#[case::busy_nodes(|it: &mut Snapshot, _: &mut Options| it.bootc_nodes = Ok(Vec::new()), Promise::NoHarmToANode)]
#[case::taints(|it: &mut Snapshot, _: &mut Options| it.nodes.iter_mut().flatten().for_each(|it| it.taints.clear()), Promise::NoHarmToANode)]
#[case::a_rollout_under_way(without_notes, Promise::NoNeedlessRestart)]
#[case::the_fuse(|_: &mut Snapshot, options: &mut Options| options.begun.clear(), Promise::NoNeedlessRestart)]
#[case::a_failed_log_is_no_silence(|it: &mut Snapshot, _: &mut Options| pods(it).filter(|pod| pod.log.as_ref().is_err_and(|it| !it.faults().is_empty())).for_each(|pod| pod.log = Ok(Default::default())), Promise::NoNeedlessRestart)]
#[case::restarting_at_all(|it: &mut Snapshot, _: &mut Options| workloads(it).for_each(|it| it.template.command.words.insert(3, "--file=a".into())), Promise::Converges)]
#[case::lost_nodes(|it: &mut Snapshot, _: &mut Options| it.nodes.iter_mut().flatten().for_each(|it| it.is_down = false), Promise::FailureStaysVisible)]
fn it_notices_the_loss_of(#[case] sabotage: Sabotage, #[case] promise: Promise) {
    assert!((0..HISTORIES).any(|seed| History::new(seed, sabotage).run().err() == Some(promise)));
}

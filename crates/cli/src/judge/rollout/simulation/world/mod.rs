//! A model of a cluster: its controllers, its kubelets, and what can happen to them. It knows what
//! each pod really runs with.

mod view;

use serde_json::json;

use crate::judge::fixtures;
use crate::snapshot::*;

pub const NODES: usize = 3;
/// The workloads, by index. The controller's period is the first of a spec, and the daemon's the second.
pub const BOTH: [&Component; 2] = [CONTROLLER, DAEMON];
const DEFAULT: u32 = 300;
/// The deployed maximum, when there is one.
const LIMIT: u32 = 120;

#[derive(Clone, Debug)]
pub struct Config {
    periods: [u32; 2],
    stored: Stored,
    pinned: Option<Pinned>,
}

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Phase {
    Starting,
    /// The loader failed.
    Unloaded,
    Crashed,
    Unready,
    Ready,
    Terminating,
}

#[derive(Clone, Debug)]
pub struct Running {
    pub name: String,
    pub node: usize,
    pub phase: Phase,
    /// What it has loaded since its last boot.
    pub period: Option<u32>,
    pinned: Option<Pinned>,
    pub is_rotated: bool,
    note: Option<String>,
    created: i64,
    since: i64,
    restarts: u32,
}

#[derive(Clone, Debug, Default)]
pub struct Set {
    /// Its pods pin their values. Otherwise only a log shows them.
    pub pins: bool,
    pub pods: Vec<Running>,
    pub generation: i64,
    observed: i64,
    pub note: Option<String>,
    pub record: Option<Record>,
    /// The program crashes with this period, and with that one never gets Ready.
    pub poison: [Option<u32>; 2],
    /// An owner restores its template.
    pub is_owned: bool,
    /// The restarts since the last change, or since an owner undid one.
    pub restarts: usize,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Machine {
    pub is_down: bool,
    pub is_tainted: bool,
    pub activity: Option<Activity>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Api {
    #[default]
    Up,
    Down,
    /// It answers 403 to the first requests of one snapshot.
    Starting,
}

#[derive(Clone, Debug, Default)]
pub struct World {
    pub time: i64,
    serial: i64,
    pub config: Option<Config>,
    pub has_rival: bool,
    pub has_limit: bool,
    pub is_denied: bool,
    pub logs_fail: bool,
    pub api: Api,
    pub nodes: [Machine; NODES],
    pub sets: [Set; 2],
}

impl World {
    pub fn new(random: &mut fastrand::Rng) -> Self {
        let mut world = Self::default();
        let pins = random.u8(..3) > 0;
        world.sets.iter_mut().for_each(|set| (set.pins, set.generation) = (pins, 1));
        if random.u8(..4) > 0 {
            world.store(Some([60, 60]));
        }
        (0..4).for_each(|_| world.tick(60));
        world
    }

    /// Something that an administrator, a node or the API server does.
    pub fn befall(&mut self, random: &mut fastrand::Rng) {
        let (node, set) = (random.usize(..NODES), random.usize(..2));
        match random.u8(..32) {
            0..10 => {
                let mut periods = self.periods();
                periods[set] = [60, 60, 90, 90, DEFAULT, 0][random.usize(..6)];
                self.store(Some(periods));
            }
            10 => self.store(None),
            11 => self.has_rival ^= true,
            12 => self.has_limit ^= true,
            13 => self.is_denied ^= true,
            14..18 => self.reboot(node),
            18 => self.nodes[node].is_down = true,
            19 => self.nodes[node].is_tainted ^= true,
            20 | 21 => {
                self.nodes[node].activity = random
                    .choice([
                        None,
                        Some(Activity::Staging),
                        Some(Activity::Draining),
                        Some(Activity::Rebooting),
                    ])
                    .unwrap()
            }
            22..25 => self
                .sets
                .iter_mut()
                .flat_map(|set| &mut set.pods)
                .for_each(|pod| pod.is_rotated = true),
            25 => self.logs_fail ^= true,
            26 => self.api = if self.api == Api::Down { Api::Starting } else { Api::Down },
            27 => self.api = Api::Starting,
            28 | 29 => self.sets[set].poison[random.usize(..2)] = Some(90),
            30 => self.sets[set].is_owned ^= true,
            // A pod is evicted, and replaced.
            _ => self.sets[set].pods.retain(|pod| pod.node != node),
        }
    }

    pub fn heal(&mut self) {
        (self.has_rival, self.has_limit, self.is_denied, self.logs_fail, self.api) =
            (false, false, false, false, Api::Up);
        if self.periods().contains(&0) {
            self.store(Some([60, 60]));
        }
        self.sets.iter_mut().for_each(|set| (set.poison, set.is_owned) = ([None; 2], false));
        for node in 0..NODES {
            // Each container that was stuck starts again, as after a reboot.
            let is_stuck = self.sets.iter().flat_map(|set| &set.pods).any(|pod| {
                pod.node == node && matches!(pod.phase, Phase::Crashed | Phase::Unready)
            });
            if is_stuck || self.nodes[node].is_down {
                self.reboot(node);
            }
            self.nodes[node] = Machine::default();
        }
    }

    fn periods(&self) -> [u32; 2] {
        self.config.as_ref().map_or([DEFAULT; 2], |config| config.periods)
    }

    fn store(&mut self, periods: Option<[u32; 2]>) {
        if periods == self.config.as_ref().map(|config| config.periods) {
            return;
        }
        self.serial += 1;
        let old = self.config.take().map(|config| config.stored.metadata);
        let (name, generation) = old
            .map_or((format!("c{}", self.serial), 1), |it| (it.name, it.generation.unwrap() + 1));
        self.config = periods.map(|periods @ [tags, poll]| {
            let spec = json!({"controller": {"tagResolutionPeriodSeconds": tags}, "daemon": {"statusPollPeriodSeconds": poll}});
            let stored = fixtures::stored(&name, generation, spec);
            Config { periods, pinned: (!periods.contains(&0)).then(|| fixtures::pinned(Some(&stored))), stored }
        });
        self.sets.iter_mut().for_each(|set| set.restarts = 0);
    }

    fn reboot(&mut self, node: usize) {
        self.nodes[node].is_down = false;
        let pods = self.sets.iter_mut().flat_map(|set| &mut set.pods);
        for pod in pods.filter(|pod| pod.node == node && pod.phase != Phase::Terminating) {
            (pod.phase, pod.period, pod.pinned, pod.since) =
                (Phase::Starting, None, None, self.time);
            pod.restarts += 1;
        }
    }

    /// What a new pod of `set` would load, if it could start.
    pub fn would_load(&self, set: usize) -> Option<u32> {
        (!self.has_rival && !self.is_denied && !self.periods().contains(&0))
            .then(|| self.periods()[set])
    }

    pub fn breaks_the_limit(&self) -> bool {
        self.has_limit && self.periods()[1] > LIMIT
    }

    /// The nodes that are meant to have a pod of `set`, one for each desired pod.
    pub fn homes(&self, set: usize) -> Vec<usize> {
        let nodes = (0..NODES).filter(|node| !self.nodes[*node].is_tainted);
        if set == 1 { nodes.collect() } else { vec![0] }
    }

    /// Lets `seconds` pass, in which each controller and each kubelet takes one step.
    pub fn tick(&mut self, seconds: i64) {
        self.time += seconds;
        for index in (0..2).filter(|_| self.api != Api::Down).collect::<Vec<_>>() {
            self.run_pods(index);
            self.replace_pods(index);
        }
    }

    fn run_pods(&mut self, index: usize) {
        let (loads, nodes, time) = (self.would_load(index), self.nodes, self.time);
        let pinned =
            self.config.as_ref().map_or(Some(fixtures::pinned(None)), |it| it.pinned.clone());
        let set = &mut self.sets[index];
        set.pods.retain(|pod| pod.phase != Phase::Terminating || nodes[pod.node].is_down);
        for pod in set.pods.iter_mut().filter(|pod| !nodes[pod.node].is_down) {
            if !matches!(pod.phase, Phase::Starting | Phase::Unloaded | Phase::Crashed) {
                continue;
            }
            // Without a pin, each start of the container loads anew.
            if !set.pins || pod.period.is_none() {
                (pod.period, pod.pinned) =
                    (loads, pinned.clone().filter(|_| set.pins && loads.is_some()));
            }
            pod.restarts += u32::from(pod.phase != Phase::Starting);
            (pod.is_rotated, pod.since) = (false, time);
            pod.phase = match pod.period {
                None => Phase::Unloaded,
                period if period == set.poison[0] => Phase::Crashed,
                period if period == set.poison[1] => Phase::Unready,
                _ => Phase::Ready,
            };
        }
    }

    /// A DaemonSet takes down one pod at a time. A Deployment first brings up the new one.
    fn replace_pods(&mut self, index: usize) {
        let (homes, nodes, time) = (self.homes(index), self.nodes, self.time);
        let set = &mut self.sets[index];
        if set.is_owned && set.note.take().is_some() {
            (set.generation, set.restarts) = (set.generation + 1, 0);
        }
        set.observed = set.generation;
        let note = set.note.clone();
        for node in homes.iter().copied() {
            let serves = |pod: &Running| {
                pod.node == node
                    && (index == 1 || pod.note == note && pod.phase != Phase::Terminating)
            };
            if !set.pods.iter().any(serves) {
                self.serial += 1;
                let (name, note) = (format!("p{}", self.serial), note.clone());
                set.pods.push(Running {
                    name,
                    node,
                    phase: Phase::Starting,
                    period: None,
                    pinned: None,
                    is_rotated: false,
                    note,
                    created: time,
                    since: time,
                    restarts: 0,
                });
            }
        }
        let is_up = |pod: &Running| pod.phase == Phase::Ready && !nodes[pod.node].is_down;
        let mut may_stop = set.pods.iter().all(|pod| is_up(pod) || pod.note != note && index == 0);
        for pod in
            set.pods.iter_mut().filter(|pod| pod.note != note && pod.phase != Phase::Terminating)
        {
            if !is_up(pod) || std::mem::take(&mut may_stop) {
                (pod.phase, pod.since) = (Phase::Terminating, time);
            }
        }
    }
}

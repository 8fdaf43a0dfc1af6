//! Shows a run only what the API server would.

use std::time::Duration;

use bootc_config::{Code, Value};
use serde_json::json;

use super::{Api, BOTH, LIMIT, Machine, Phase, Running, World};
use crate::judge::fixtures::{self, NOW, access, crashing, failed, pending, taint};
use crate::snapshot::*;

impl World {
    pub fn snapshot(&mut self) -> Snapshot {
        let mut cluster = Snapshot::at(at(self.time).unwrap());
        if self.api == Api::Down {
            return Snapshot { configs: failed(Code::Unreachable), ..cluster };
        }
        let rival =
            self.has_rival.then(|| ["x", "y"].map(|name| fixtures::stored(name, 1, json!({}))));
        cluster.configs = Ok(self
            .config
            .iter()
            .map(|it| it.stored.clone())
            .chain(rival.into_iter().flatten())
            .collect());
        cluster.definition = Ok(None);
        cluster.searches = (0..2).map(|index| self.search(index)).collect();
        let machines =
            || self.nodes.iter().enumerate().map(|(index, it)| (format!("n{index}"), it));
        let node = |(name, it): (String, &Machine)| {
            let taints = Vec::from_iter(it.is_tainted.then(|| taint("a", "NoSchedule")));
            Node { name, taints, is_down: it.is_down, ..Node::default() }
        };
        cluster.nodes = Ok(machines().map(node).collect());
        cluster.bootc_nodes = Ok(machines()
            .filter_map(|(name, it)| Some(BootcNode { name, activity: it.activity?, since: None }))
            .collect());
        let policy = self
            .has_limit
            .then(|| vec![fixtures::policy(json!({"statusPollPeriodSeconds": {"max": LIMIT}}))]);
        cluster.guards = Guards {
            policies: Ok(policy),
            groups: Ok(Vec::new()),
            admission_policy: Ok(None),
            ..Guards::default()
        };
        if std::mem::take(&mut self.api) == Api::Starting {
            (cluster.nodes, cluster.guards.policies) =
                (failed(Code::Forbidden), failed(Code::Forbidden));
        }
        cluster
    }

    fn search(&self, index: usize) -> Search {
        let (set, homes) = (&self.sets[index], self.homes(index));
        let mut search = fixtures::search(
            BOTH[index],
            set.pods.iter().map(|pod| self.pod(index, pod)).collect(),
        );
        let workload = &mut search.workloads[0];
        let has = |node: &&usize, wanted: &dyn Fn(&Running) -> bool| {
            set.pods.iter().any(|pod| pod.node == **node && wanted(pod))
        };
        let updated = homes.iter().filter(|node| has(node, &|pod| pod.note == set.note)).count();
        workload.progress = Progress {
            is_reported: true,
            desired: homes.len(),
            is_under_way: set.observed < set.generation || updated < homes.len(),
            unscheduled: homes.iter().filter(|node| !has(node, &|_| true)).count(),
            // It is counted only at the next write, so it is no guard to rely on.
            misscheduled: 0,
        };
        (workload.generation, workload.record) = (set.generation, set.record.clone());
        workload.template.restarted_for = set.note.clone();
        workload.access = Some(access("a", if self.is_denied { &["list"] } else { &[] }));
        search
    }

    fn pod(&self, index: usize, pod: &Running) -> Pod {
        let set = &self.sets[index];
        let state = match pod.phase {
            Phase::Starting => pending("", false),
            Phase::Unloaded => crashing("cannot load", set.pins),
            Phase::Crashed => crashing("panic", false),
            Phase::Unready | Phase::Ready => State::Running { is_ready: pod.phase == Phase::Ready },
            Phase::Terminating => State::Terminating,
        };
        let is_running = matches!(state, State::Running { .. });
        let mut seen = Pod {
            created: at(pod.created),
            state,
            since: at(pod.since),
            started: at(pod.since).filter(|_| is_running),
            restarts: pod.restarts,
            restarted_for: pod.note.clone(),
            ..fixtures::pod(&pod.name, &format!("n{}", pod.node), pod.pinned.clone())
        };
        let has_log = !set.pins && !matches!(pod.phase, Phase::Starting | Phase::Terminating);
        if has_log && !set.record.as_ref().is_some_and(|record| record.covers(&seen)) {
            let values = |period: u32| {
                let period = Value::Duration(Duration::from_secs(period.into()));
                [Value::Bool(false), period][index..].to_vec()
            };
            seen.log = match pod.is_rotated {
                _ if self.logs_fail || self.nodes[pod.node].is_down => failed(Code::Unavailable),
                true if is_running => Ok(Log::default()),
                _ => Ok(Log {
                    values: pod.period.map(values),
                    loaded: None,
                    has_load_fault: pod.period.is_none(),
                }),
            };
        }
        seen
    }
}

fn at(time: i64) -> Option<Timestamp> {
    Timestamp::from_second(NOW + time).ok()
}

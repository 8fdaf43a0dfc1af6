//! A workload's pods, from one LIST. Only what is judged is kept, so a fleet takes little memory.

use serde::Deserialize;

use super::api::params::ListParams;
use super::api::{Api, Request, collection};
use super::logs::last_error;
use crate::snapshot::{
    CommandLine, Component, Condition, Crash, Part, Pinned, Pod, State, Template, Timestamp,
    Unread, Workload,
};

pub const RESTARTED_AT: &str = "kubectl.kubernetes.io/restartedAt";
/// For `exec`: the file of pinned values.
pub const PINNED_VARIABLE: &str = "BOOTC_CONFIG_PINNED";

#[derive(Default, Deserialize)]
#[serde(default)]
struct Object {
    metadata: Metadata,
    spec: Spec,
    status: Status,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Metadata {
    name: String,
    uid: String,
    annotations: Annotations,
    creation_timestamp: Option<Timestamp>,
    deletion_timestamp: Option<Timestamp>,
    deletion_grace_period_seconds: i64,
}

/// serde takes a name only as a literal. A test holds these to the constants.
#[derive(Default, Deserialize)]
struct Annotations {
    #[serde(rename = "bootc-config/restarted-for")]
    restarted_for: Option<String>,
    #[serde(rename = "kubectl.kubernetes.io/restartedAt")]
    restarted_at: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Spec {
    node_name: Option<String>,
    containers: Vec<ContainerSpec>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct ContainerSpec {
    pub name: String,
    pub image: String,
    pub command: Vec<String>,
    args: Vec<String>,
    env: Vec<Variable>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Variable {
    name: String,
    value: String,
    #[serde(rename = "valueFrom")]
    value_from: Option<serde::de::IgnoredAny>,
}

impl ContainerSpec {
    pub fn expanded(&self, mut command: CommandLine) -> CommandLine {
        let env =
            self.env.iter().map(|it| (&*it.name, it.value_from.is_none().then_some(&*it.value)));
        command.expand(&env.collect::<Vec<_>>());
        command
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Status {
    phase: String,
    conditions: Vec<Condition>,
    init_container_statuses: Vec<ContainerStatus>,
    container_statuses: Vec<ContainerStatus>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ContainerStatus {
    name: String,
    state: ContainerState,
    last_state: ContainerState,
    restart_count: u32,
}

#[derive(Default, Deserialize)]
struct ContainerState {
    waiting: Option<Details>,
    running: Option<Details>,
    terminated: Option<Details>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Details {
    reason: String,
    message: String,
    exit_code: i32,
    started_at: Option<Timestamp>,
}

impl Details {
    /// What a kubelet reports of the containers that it finds gone after a reboot.
    fn is_reboot(&self) -> bool {
        ["Unknown", "ContainerStatusUnknown"].contains(&&*self.reason)
    }

    /// A node that shuts down stops its containers with SIGTERM, then SIGKILL.
    fn is_crash(&self) -> bool {
        self.reason == "OOMKilled" || !(self.is_reboot() || [0, 137, 143].contains(&self.exit_code))
    }
}

impl ContainerStatus {
    fn crash(&self, is_init: bool) -> Option<Crash> {
        let is_looping =
            self.state.waiting.as_ref().is_some_and(|it| it.reason == "CrashLoopBackOff");
        let end = self.state.terminated.as_ref().or(self.last_state.terminated.as_ref());
        let has_crashed = match &self.state.terminated {
            Some(end) => end.is_crash(),
            None => is_looping && !end.is_some_and(Details::is_reboot),
        };
        has_crashed.then(|| {
            let killed = end.filter(|end| end.reason == "OOMKilled").map(|end| end.reason.clone());
            let cause = killed.or(end.and_then(|end| last_error(&end.message)));
            Crash { container: self.name.clone(), is_init, cause: cause.map(Ok) }
        })
    }
}

/// The operator's own container, and its position.
pub fn own_container(
    component: &'static Component,
    containers: &[ContainerSpec],
) -> Option<(usize, CommandLine)> {
    let named = containers.iter().map(|it| (&*it.name, [&it.command[..], &it.args].concat()));
    CommandLine::among(component, named.collect())
}

impl Status {
    fn state(&self, own: Option<&ContainerStatus>) -> State {
        let mut all = self.init_container_statuses.iter().chain(own);
        if own.is_some_and(|own| own.state.running.is_some()) {
            let is_ready = Condition::of(&self.conditions, "Ready").is_some_and(Condition::is_true);
            return State::Running { is_ready };
        }
        let in_init = self.init_container_statuses.iter().find_map(|status| status.crash(true));
        if let Some(crash) = in_init.or_else(|| own?.crash(false)) {
            return State::Crashing(crash);
        }
        let waiting = all.find_map(|status| status.state.waiting.as_ref());
        let unmet = self.conditions.iter().find(|it| it.status == "False");
        let words = waiting.map(|it| [&*it.reason, &it.message]);
        let words = words.or(unmet.map(|it| [&*it.reason, &it.message])).unwrap_or_default();
        // A reboot passes through all of these, the back-off included.
        let usual = ["", "ContainerCreating", "PodInitializing", "CrashLoopBackOff"];
        let is_failing = !usual.contains(&words[0]) && !words[0].starts_with("ContainersNot");
        let reason =
            words.into_iter().filter(|word| !word.is_empty()).collect::<Vec<_>>().join(": ");
        State::Pending { reason, is_failing }
    }

    fn pinned(&self) -> Option<Pinned> {
        let ends =
            self.init_container_statuses.iter().filter_map(|it| it.state.terminated.as_ref());
        ends.filter(|end| end.exit_code == 0).find_map(|end| Pinned::parse(&end.message).ok())
    }
}

impl Object {
    /// Nothing for a pod that was evicted, or that a shutdown ended: its controller replaces it.
    fn pod(self, template: &Template) -> Option<Pod> {
        let Self { metadata, spec, status } = self;
        if ["Failed", "Succeeded"].contains(&&*status.phase) {
            return None;
        }
        let (index, command) = own_container(template.command.component, &spec.containers)?;
        let container = &spec.containers[index];
        let own = status.container_statuses.iter().find(|status| status.name == container.name);
        // An init container's message says nothing of an `exec` that loads for itself.
        let takes_pinned = command.has_exec()
            && container.env.iter().any(|it| it.name == PINNED_VARIABLE && !it.value.is_empty())
            && !command
                .words
                .iter()
                .any(|it| it.contains("-kubeconfig") || it.contains("-context"));
        let (state, since) = match metadata.deletion_timestamp {
            Some(due) => {
                let asked = due.as_second().saturating_sub(metadata.deletion_grace_period_seconds);
                (State::Terminating, Timestamp::from_second(asked).ok())
            }
            None => {
                let ready = Condition::of(&status.conditions, "Ready");
                let since = ready.and_then(|it| it.last_transition_time);
                (status.state(own), since.or(metadata.creation_timestamp))
            }
        };
        Some(Pod {
            name: metadata.name,
            uid: metadata.uid,
            node: spec.node_name,
            created: metadata.creation_timestamp,
            state,
            since,
            started: own.and_then(|own| own.state.running.as_ref()?.started_at),
            restarts: own.map_or(0, |own| own.restart_count),
            has_crashed: own
                .and_then(|it| it.last_state.terminated.as_ref())
                .is_some_and(Details::is_crash),
            restarted_for: metadata.annotations.restarted_for,
            restarted_at: metadata.annotations.restarted_at,
            command: Some(command).filter(|command| *command != template.command),
            pinned: status.pinned().filter(|_| takes_pinned),
            log: Err(Unread::Skipped),
        })
    }
}

pub fn pods(workload: &Workload) -> Request {
    collection("v1", Some(&workload.id.namespace), "pods")
}

impl Api {
    pub async fn pods(&self, workload: &Workload) -> Part<Vec<Pod>> {
        let filter = ListParams::default().labels(&workload.selector);
        self.list_builtin(&pods(workload), filter, |it: Object| it.pod(&workload.template)).await
    }
}

#[cfg(test)]
mod tests;

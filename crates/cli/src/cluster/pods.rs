//! A workload's pods: their state, and the start of each one's log.

use std::cell::Cell;

use bootc_config::internal::text::escape;
use futures_util::{StreamExt, stream};
use http::Method;
use k8s_openapi::api::core::v1::{ContainerState, PodCondition};
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::api::{Api, segment};
use super::evidence::{Evidence, last_error};
use super::workloads::Workload;
use crate::snapshot::Faults;

const LOGS_IN_FLIGHT: usize = 32;
/// Room for `exec`'s retries and warnings, which come before its values.
const LOG_HEAD: &str = "limitBytes=32768";

// Only what we judge, so that a page of pods takes little memory beyond its bytes.

#[derive(Deserialize)]
struct SlimPod {
    metadata: Metadata,
    #[serde(default)]
    status: Status,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Metadata {
    name: String,
    uid: String,
    annotations: Annotations,
    deletion_timestamp: Option<IgnoredAny>,
}

#[derive(Default, Deserialize)]
struct Annotations {
    #[serde(rename = "bootc-config/restarted-for")]
    restarted_for: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Status {
    phase: String,
    conditions: Vec<PodCondition>,
    init_container_statuses: Vec<ContainerStatus>,
    container_statuses: Vec<ContainerStatus>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ContainerStatus {
    name: String,
    state: ContainerState,
    restart_count: u32,
}

impl ContainerStatus {
    fn has_crashed(&self) -> bool {
        self.state
            .waiting
            .as_ref()
            .is_some_and(|waiting| waiting.reason.as_deref() == Some("CrashLoopBackOff"))
            || self.state.terminated.as_ref().is_some_and(|end| end.exit_code != 0)
    }
}

#[derive(Clone, Debug)]
pub enum State {
    /// The container has not started, for this reason.
    Pending(String),
    /// This container keeps exiting. It may be an init container.
    Crashing(String),
    /// With what its log shows, or why that cannot be read.
    Running(Result<Evidence, String>),
}

#[derive(Clone, Debug)]
pub struct Pod {
    pub name: String,
    pub uid: String,
    pub restarted_for: Option<String>,
    pub restarts: u32,
    pub state: State,
}

impl SlimPod {
    /// Nothing for a pod that is on its way out, or that was evicted.
    fn into_pod(self, container: &str) -> Option<Pod> {
        let Self { metadata, status } = self;
        if metadata.deletion_timestamp.is_some()
            || ["Failed", "Succeeded"].contains(&&*status.phase)
        {
            return None;
        }
        let own = status.container_statuses.iter().find(|status| status.name == container);
        let all = || status.init_container_statuses.iter().chain(own);
        let state = if own.is_some_and(|own| own.state.running.is_some()) {
            State::Running(Ok(Evidence::default()))
        } else if let Some(crashed) = all().find(|status| status.has_crashed()) {
            State::Crashing(crashed.name.clone())
        } else {
            let waiting = all()
                .find_map(|status| status.state.waiting.as_ref())
                .map(|it| [&it.reason, &it.message]);
            let unmet = || {
                status
                    .conditions
                    .iter()
                    .find(|it| it.status == "False")
                    .map(|it| [&it.reason, &it.message])
            };
            let words: Vec<_> = waiting
                .or_else(unmet)
                .into_iter()
                .flatten()
                .flatten()
                .map(String::as_str)
                .collect();
            State::Pending(if words.is_empty() {
                "no reason is given".into()
            } else {
                escape(&words.join(": "), 300)
            })
        };
        let restarts = own.map_or(0, |own| own.restart_count);
        Some(Pod {
            name: metadata.name,
            uid: metadata.uid,
            restarted_for: metadata.annotations.restarted_for,
            restarts,
            state,
        })
    }
}

impl Workload {
    /// The pods, with no log read yet.
    pub async fn pods(&self, api: &Api) -> Result<Vec<Pod>, Faults> {
        let (path, mut pods) =
            (format!("/api/v1/namespaces/{}/pods", segment(&self.namespace)), Vec::new());
        let take = |pod: SlimPod| pods.extend(pod.into_pod(&self.container.1.name));
        api.each(&path, ("labelSelector", &self.selector.to_string()), take).await?;
        Ok(pods)
    }

    /// Fills in the evidence of each pod that runs.
    pub async fn read_logs(&self, api: &Api, pods: impl IntoIterator<Item = &mut Pod>) {
        // Without the permission, or the nodes, each of thousands would fail in its turn.
        let (failures, any_success) = (Cell::new(0), Cell::new(false));
        let read = async |pod: &mut Pod| {
            let State::Running(evidence) = &mut pod.state else { return };
            if !any_success.get() && failures.get() >= 4 * LOGS_IN_FLIGHT {
                *evidence = Err("not tried, as every log so far has failed".into());
                return;
            }
            let log = self.log(api, &pod.name, &self.container.1.name, LOG_HEAD).await;
            *evidence = log.map(|log| Evidence::read(&log, self.component));
            any_success.set(any_success.get() || evidence.is_ok());
            failures.set(failures.get() + usize::from(evidence.is_err()));
        };
        stream::iter(pods).for_each_concurrent(LOGS_IN_FLIGHT, read).await;
    }

    /// Why a pod's container last exited, as far as its log says.
    pub async fn last_error(&self, api: &Api, pod: &Pod) -> String {
        let (container, order) = match &pod.state {
            State::Crashing(container) => (container, [false, true]),
            _ => (&self.container.1.name, [true, false]),
        };
        let mut outcome = "its log is empty".into();
        for previous in order {
            match self
                .log(api, &pod.name, container, &format!("previous={previous}&tailLines=50"))
                .await
            {
                Ok(log) if let Some(line) = last_error(&log) => return line,
                Ok(_) => {}
                Err(cause) => outcome = format!("its log cannot be read: {cause}"),
            }
        }
        outcome
    }

    async fn log(
        &self,
        api: &Api,
        pod: &str,
        container: &str,
        query: &str,
    ) -> Result<String, String> {
        let [namespace, pod, container] = [&*self.namespace, pod, container].map(segment);
        match api
            .send(
                Method::GET,
                &format!(
                    "/api/v1/namespaces/{namespace}/pods/{pod}/log?container={container}&{query}"
                ),
                None,
            )
            .await
        {
            Ok(reply) if reply.status.is_success() => {
                Ok(String::from_utf8_lossy(&reply.body).into())
            }
            Ok(reply) => Err(escape(&reply.message(), 300)),
            Err(faults) => Err(faults.into_iter().map(|fault| fault.message).collect()),
        }
    }
}

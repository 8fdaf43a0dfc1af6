//! Finds bootc-operator's workloads by the labels of their pods, under any name and in any namespace.

use std::collections::BTreeMap;

use bootc_config_loader::kube::core::Selector;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;
use serde::Deserialize;
use serde_json::Value;

use super::api::params::ListParams;
use super::api::{Api, Request, collection};
use super::pods::{ContainerSpec, RESTARTED_AT, own_container};
use crate::snapshot::{
    CHECKSUM, Component, Condition, Container, Job, JobState, Manual, Metadata, NAMESPACE, Part,
    Progress, RESTARTED_FOR, Record, Search, Template, Toleration, Unread, VERIFIED, Workload,
    WorkloadKind, WorkloadRef,
};

/// The chart's CronJob, after which Kubernetes names its Jobs.
const CRON_JOB: &str = "bootc-config-rollout";

/// A Deployment or a DaemonSet.
#[derive(Deserialize)]
struct Object {
    metadata: Metadata,
    spec: Spec,
    #[serde(default)]
    status: Status,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Spec {
    selector: LabelSelector,
    template: PodTemplate,
    replicas: Option<usize>,
    paused: bool,
    update_strategy: Value,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct PodTemplate {
    metadata: Metadata,
    spec: PodSpec,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct PodSpec {
    containers: Vec<ContainerSpec>,
    service_account_name: String,
    tolerations: Vec<Toleration>,
    host_network: bool,
    node_selector: BTreeMap<String, String>,
    affinity: Value,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Status {
    observed_generation: Option<i64>,
    replicas: usize,
    updated_replicas: usize,
    desired_number_scheduled: usize,
    current_number_scheduled: Option<usize>,
    updated_number_scheduled: usize,
    number_misscheduled: usize,
}

impl Object {
    fn progress(&self, kind: WorkloadKind) -> Progress {
        let status = &self.status;
        let (desired, is_updated) = match kind {
            WorkloadKind::Deployment => {
                let desired = self.spec.replicas.unwrap_or(1);
                (desired, status.updated_replicas == desired && status.replicas == desired)
            }
            WorkloadKind::DaemonSet => {
                let desired = status.desired_number_scheduled;
                (desired, status.updated_number_scheduled >= desired)
            }
        };
        let is_reported = status.observed_generation.is_some();
        let is_seen = status.observed_generation >= self.metadata.generation;
        let is_under_way = is_reported && !(is_seen && is_updated);
        let unscheduled =
            status.current_number_scheduled.map_or(0, |current| desired.saturating_sub(current));
        Progress {
            is_reported,
            desired,
            is_under_way,
            unscheduled,
            misscheduled: status.number_misscheduled,
        }
    }

    /// Nothing, unless its pods carry the labels of `component`.
    fn workload(self, component: &'static Component) -> Option<Workload> {
        let progress = self.progress(component.workload_kind);
        let Self { mut metadata, spec, .. } = self;
        let PodTemplate { metadata: Metadata { labels, mut annotations, .. }, spec: pod } =
            spec.template;
        component.is_labelled(|key| labels.get(key).map(String::as_str)).then_some(())?;
        let (index, command) = own_container(component, &pod.containers)?;
        let ContainerSpec { name, image, command: words, .. } = &pod.containers[index];

        let conditions = ["disk-pressure", "memory-pressure", "pid-pressure", "unschedulable"];
        let conditions =
            conditions.into_iter().chain(pod.host_network.then_some("network-unavailable"));
        let given = conditions.map(|condition| Toleration {
            key: format!("node.kubernetes.io/{condition}"),
            operator: "Exists".into(),
            ..Toleration::default()
        });
        let template = Template {
            expanded: pod.containers[index].expanded(command.clone()),
            command,
            container: Container {
                name: name.clone(),
                image: image.clone(),
                index,
                command_length: words.len(),
            },
            account: Some(pod.service_account_name)
                .filter(|it| !it.is_empty())
                .unwrap_or("default".into()),
            restarted_for: annotations.remove(RESTARTED_FOR),
            restarted_at: annotations.remove(RESTARTED_AT),
            tolerations: pod.tolerations.into_iter().chain(given).collect(),
            node_selector: pod.affinity["nodeAffinity"].is_null().then_some(pod.node_selector),
        };
        let on_delete = (spec.update_strategy["type"] == "OnDelete").then_some(Manual::OnDelete);
        Some(Workload {
            id: WorkloadRef { component, namespace: metadata.namespace, name: metadata.name },
            generation: metadata.generation.unwrap_or(0),
            resource_version: metadata.resource_version,
            selector: Selector::try_from(spec.selector).ok()?.to_string(),
            template,
            progress,
            manual: spec.paused.then_some(Manual::Paused).or(on_delete),
            record: metadata.annotations.get(VERIFIED).and_then(|text| Record::parse(text)),
            old_checksum: metadata.annotations.remove(CHECKSUM),
            access: None,
            pods: Err(Unread::Skipped),
        })
    }
}

pub fn workloads(component: &Component, namespace: Option<&str>) -> Request {
    collection("apps/v1", namespace, &format!("{}s", component.workload_kind))
}

impl Api {
    pub async fn search(&self, component: &'static Component, namespace: Option<&str>) -> Search {
        // A chart's `nameOverride` changes the workloads' own labels, so the server cannot pick them for us.
        let list = async |namespace| {
            let (all, keep) =
                (workloads(component, namespace), |it: Object| it.workload(component));
            self.list_builtin(&all, ListParams::default(), keep).await
        };
        let is_forbidden = |result: &Part<_>| result.as_ref().is_err_and(Unread::is_forbidden);
        let mut result = list(namespace).await;
        let mut obstacle = result.as_ref().err().cloned();
        if is_forbidden(&result) && namespace.is_none() {
            result = list(Some(NAMESPACE)).await;
        }
        // An account may have get, but not list.
        if is_forbidden(&result) {
            let all = workloads(component, namespace.or(Some(NAMESPACE)));
            let usual = self.get::<Object>(&all, component.workload).await;
            result = usual.map(|usual| Vec::from_iter(usual.and_then(|it| it.workload(component))));
        }
        if !is_forbidden(&result) {
            obstacle = result.as_ref().err().cloned().or(obstacle);
        }
        let (workloads, namespace) = (result.unwrap_or_default(), namespace.map(Into::into));
        Search { component, workloads, obstacle, namespace, assumed_access: None }
    }

    pub async fn jobs(&self, namespace: &str) -> Part<Vec<Job>> {
        #[derive(Default, Deserialize)]
        #[serde(default)]
        struct Status {
            ready: usize,
            conditions: Vec<Condition>,
        }
        #[derive(Deserialize)]
        struct Object {
            metadata: Metadata,
            #[serde(default)]
            status: Status,
        }
        let keep = |Object { metadata, status }: Object| {
            let holds = |type_| Condition::of(&status.conditions, type_).filter(|it| it.is_true());
            let state = match holds("Failed").or(holds("FailureTarget")) {
                Some(failed) => JobState::Failed(failed.reason.clone()),
                None if holds("Complete").is_some() => JobState::Complete,
                None if status.ready > 0 => JobState::Running,
                None => JobState::Starting,
            };
            let Metadata { namespace, name, creation_timestamp: created, .. } = metadata;
            name.starts_with(CRON_JOB).then_some(Job { namespace, name, created, state })
        };
        let jobs = collection("batch/v1", Some(namespace), "jobs");
        self.list_builtin(&jobs, ListParams::default(), keep).await
    }
}

//! Finds bootc-operator's workloads by the labels that they select, under any name and in any namespace.

use bootc_config::Diagnostic;
use bootc_config::internal::flags::{Flags, go_flag};
use bootc_config::internal::resource::{
    COMPONENTS, Component, Field, NAME_LABEL, NAMESPACE, WorkloadKind,
};
use bootc_config::internal::text::escape;
use bootc_config_loader::kube::core::{Selector, SelectorExt};
use k8s_openapi::api::apps::v1::{DaemonSet, Deployment};
use k8s_openapi::api::core::v1::{Container, PodTemplateSpec};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{LabelSelector, ObjectMeta};
use serde::de::DeserializeOwned;

use super::api::{Api, EVERYTHING, Filter, is_forbidden, segment};
use crate::print::shell::word;
use crate::snapshot::Faults;

/// On a workload: the checksum of the values that `rollout` last brought to it.
pub const CHECKSUM: &str = "bootc-config/checksum";
/// On its pods: that checksum, the revision that it was taken from, and a number to tell restarts apart.
pub const RESTARTED_FOR: &str = "bootc-config/restarted-for";

/// How far a workload is with its current template.
#[derive(Clone, Copy, Default)]
pub struct Progress {
    pub desired: usize,
    /// Kubernetes has seen the template, and every pod is made from it.
    pub is_complete: bool,
}

/// A Deployment or a DaemonSet of bootc-operator.
#[derive(Clone)]
pub struct Workload {
    pub component: &'static Component,
    pub namespace: String,
    pub name: String,
    pub generation: i64,
    /// What `rollout` last recorded.
    pub checksum: Option<String>,
    /// What `rollout` last wrote to the template.
    pub restarted_for: Option<String>,
    pub selector: Selector,
    pub account: String,
    /// The one that reads the configuration, and its position among any sidecars.
    pub container: (usize, Container),
    pub progress: Progress,
    /// Why a change of its template would restart nothing.
    pub is_manual: Option<&'static str>,
}

trait Kind: DeserializeOwned {
    fn workload(self, component: &'static Component) -> Option<Workload>;
}

impl Kind for Deployment {
    fn workload(self, component: &'static Component) -> Option<Workload> {
        let (spec, status) = (self.spec, self.status.unwrap_or_default());
        let (desired, updated) = (spec.replicas.unwrap_or(1), status.updated_replicas.unwrap_or(0));
        let is_seen = status.observed_generation >= self.metadata.generation;
        let is_complete = is_seen && updated == desired && status.replicas.unwrap_or(0) == updated;
        let progress = Progress { desired: desired.try_into().unwrap_or(0), is_complete };
        let is_manual = (spec.paused == Some(true)).then_some("it is paused");
        Some(Workload {
            progress,
            is_manual,
            ..Workload::new(component, self.metadata, spec.selector, spec.template)?
        })
    }
}

impl Kind for DaemonSet {
    fn workload(self, component: &'static Component) -> Option<Workload> {
        let (spec, status) = (self.spec, self.status.unwrap_or_default());
        let (desired, is_seen) = (
            status.desired_number_scheduled,
            status.observed_generation >= self.metadata.generation,
        );
        let is_complete = is_seen && status.updated_number_scheduled.unwrap_or(0) >= desired;
        let progress = Progress { desired: desired.try_into().unwrap_or(0), is_complete };
        let strategy = spec.update_strategy.and_then(|strategy| strategy.type_);
        let is_manual =
            (strategy.as_deref() == Some("OnDelete")).then_some("its updateStrategy is OnDelete");
        Some(Workload {
            progress,
            is_manual,
            ..Workload::new(component, self.metadata, spec.selector, spec.template)?
        })
    }
}

fn words(container: &Container) -> Vec<&str> {
    container.command.iter().chain(&container.args).flatten().map(String::as_str).collect()
}

/// The number of words that `bootc-config exec ... --` takes up, if the command begins with that.
fn wrapper(words: &[&str]) -> Option<usize> {
    let end = words.iter().position(|word| *word == "--")?;
    let is_exec = words[..end].contains(&"exec")
        && COMPONENTS.iter().any(|component| words[..end].contains(&component.key));
    is_exec.then_some(end + 1)
}

impl Workload {
    /// Nothing, unless its pods carry the labels of `component`.
    fn new(
        component: &'static Component,
        metadata: ObjectMeta,
        selector: LabelSelector,
        template: PodTemplateSpec,
    ) -> Option<Self> {
        let ours =
            Selector::from_iter([NAME_LABEL, ("app.kubernetes.io/component", component.key)]);
        let ObjectMeta { labels, annotations, .. } = template.metadata?;
        labels.filter(|labels| ours.matches(labels))?;
        let pod = template.spec?;
        let position = |is_it: &dyn Fn(&Container) -> bool| pod.containers.iter().position(is_it);
        let index = position(&|container| wrapper(&words(container)).is_some())
            .or_else(|| position(&|container| ["manager", "daemon"].contains(&&*container.name)))
            .or_else(|| {
                position(&|container| {
                    words(container).first().is_some_and(|program| {
                        program.ends_with("manager") || program.ends_with("daemon")
                    })
                })
            })
            .unwrap_or(0);
        Some(Self {
            component,
            namespace: metadata.namespace?,
            name: metadata.name?,
            generation: metadata.generation.unwrap_or(0),
            checksum: metadata.annotations.and_then(|mut all| all.remove(CHECKSUM)),
            restarted_for: annotations.and_then(|mut all| all.remove(RESTARTED_FOR)),
            selector: selector.try_into().ok()?,
            container: (index, pod.containers.get(index)?.clone()),
            account: pod
                .service_account_name
                .filter(|name| !name.is_empty())
                .unwrap_or("default".into()),
            progress: Progress::default(),
            is_manual: None,
        })
    }

    /// The container's command, then its arguments.
    pub fn words(&self) -> Vec<&str> {
        words(&self.container.1)
    }

    /// Where the program's own words begin.
    pub fn program_start(&self) -> usize {
        wrapper(&self.words()).unwrap_or(0)
    }

    /// Whether `exec` stands before the program, and loads from the cluster.
    pub fn has_exec(&self) -> bool {
        self.program_start() > 0 && !self.reads_a_file()
    }

    pub fn reads_a_file(&self) -> bool {
        ["file", "f"]
            .iter()
            .any(|flag| go_flag(&self.words()[..self.program_start()], flag).is_some())
    }

    pub fn flags(&self) -> Flags {
        Flags::read(&self.words()[self.program_start()..])
    }

    /// Whether the flag for `field` holds a `$(NAME)`, which only the kubelet can expand.
    pub fn has_variable(&self, field: &Field) -> bool {
        let words = &self.words()[self.program_start()..];
        self.flags()
            .uses
            .iter()
            .any(|(own, range)| *own == field && words[range.clone()].concat().contains("$("))
    }

    /// The faults of flags that would keep a pod from starting, or mislead it.
    pub fn broken_flags(&self) -> Faults {
        let flags = self.flags();
        let is_certain = |fault: &Diagnostic| {
            self.component
                .fields()
                .any(|field| field.path() == fault.path && !self.has_variable(field))
        };
        flags.misread.into_iter().chain(flags.invalid.into_iter().filter(is_certain)).collect()
    }

    pub fn path(&self) -> String {
        format!("{}/{}", collection(self.component, Some(&self.namespace)), segment(&self.name))
    }

    /// `kubectl`, then `verb` aimed at this workload.
    pub fn command(&self, kubectl: &str, verb: &str) -> String {
        format!(
            "{kubectl} -n {} {verb} {}/{}",
            word(&self.namespace),
            self.component.workload_kind,
            word(&self.name)
        )
    }

    /// The workload as it is now, unless it is gone.
    pub async fn again(&self, api: &Api) -> Result<Option<Self>, Faults> {
        let filter = format!("metadata.name={}", self.name);
        Ok(list(api, self.component, Some(&self.namespace), ("fieldSelector", &filter))
            .await?
            .pop())
    }
}

impl std::fmt::Display for Workload {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            f,
            "{}/{} in {}",
            self.component.workload_kind,
            escape(&self.name, 253),
            escape(&self.namespace, 63)
        )
    }
}

fn collection(component: &Component, namespace: Option<&str>) -> String {
    let scope = namespace.map(|namespace| format!("/namespaces/{}", segment(namespace)));
    format!("/apis/apps/v1{}/{}s", scope.unwrap_or_default(), component.workload_kind)
}

/// A chart's `nameOverride` changes the workloads' own labels, so the server cannot pick them for us.
async fn list(
    api: &Api,
    component: &'static Component,
    namespace: Option<&str>,
    filter: Filter<'_>,
) -> Result<Vec<Workload>, Faults> {
    let (path, mut found) = (collection(component, namespace), Vec::new());
    match component.workload_kind {
        WorkloadKind::Deployment => {
            api.each(&path, filter, |it: Deployment| found.extend(it.workload(component))).await?
        }
        _ => api.each(&path, filter, |it: DaemonSet| found.extend(it.workload(component))).await?,
    };
    Ok(found)
}

/// For an account that may get, but not list.
async fn by_default_name(
    api: &Api,
    component: &'static Component,
    namespace: &str,
) -> Result<Vec<Workload>, Faults> {
    let path = format!("{}/{}", collection(component, Some(namespace)), component.workload);
    Ok(Vec::from_iter(match component.workload_kind {
        WorkloadKind::Deployment => {
            api.get::<Deployment>(&path).await?.and_then(|it| it.workload(component))
        }
        _ => api.get::<DaemonSet>(&path).await?.and_then(|it| it.workload(component)),
    }))
}

/// What the search for one component gave.
pub struct Found {
    pub component: &'static Component,
    pub workloads: Vec<Workload>,
    /// Why not every place could be searched. Then the default namespace and name were tried.
    pub obstacle: Option<Faults>,
    /// The namespace that was asked for.
    namespace: Option<String>,
}

impl Found {
    pub async fn search(api: &Api, component: &'static Component, namespace: Option<&str>) -> Self {
        let mut result = list(api, component, namespace, EVERYTHING).await;
        let obstacle = result.as_ref().err().cloned();
        let is_refused =
            |result: &Result<_, Faults>| result.as_ref().is_err_and(|faults| is_forbidden(faults));
        if is_refused(&result) && namespace.is_none() {
            result = list(api, component, Some(NAMESPACE), EVERYTHING).await;
        }
        if is_refused(&result) {
            result = by_default_name(api, component, namespace.unwrap_or(NAMESPACE)).await;
        }
        Self {
            component,
            workloads: result.unwrap_or_default(),
            obstacle,
            namespace: namespace.map(Into::into),
        }
    }

    /// Where a workload that was not seen is taken to be.
    pub fn assumed_namespace(&self) -> &str {
        self.namespace.as_deref().unwrap_or(NAMESPACE)
    }

    /// Nothing was seen, and that proves nothing.
    pub fn is_blind(&self) -> bool {
        self.workloads.is_empty() && self.obstacle.is_some()
    }

    /// What a user should know, unless exactly one workload was found in a full search.
    pub fn remark(&self) -> Option<String> {
        let Component { key, workload_kind, workload, .. } = self.component;
        let names: Vec<_> = self.workloads.iter().map(ToString::to_string).collect();
        Some(match (&self.obstacle, &names[..]) {
            (None, [_]) => return None,
            (None, []) => {
                let place = self.namespace.as_deref().unwrap_or("any namespace");
                format!("the {key} is not deployed in {place}")
            }
            (None, _) => {
                format!("the {key} is installed {} times: {}", names.len(), names.join(", "))
            }
            (Some(faults), _) => {
                let assumed = if names.is_empty() {
                    format!("{workload_kind}/{workload} in {}", self.assumed_namespace())
                } else {
                    names.join(", ")
                };
                let cause = faults.first().map_or("", |fault| &fault.message);
                format!("assumed that the {key} is {assumed}, as the search for it failed: {cause}")
            }
        })
    }
}

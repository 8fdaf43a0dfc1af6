//! Reads a cluster into one snapshot. The configurations come last, so that a verdict is about
//! the values that are stored when it is given.

use std::collections::BTreeSet;
use std::time::{SystemTime, UNIX_EPOCH};

use super::api::Api;
use super::guards::Kubewarden;
use super::logs::Logs;
use crate::snapshot::{
    COMPONENTS, Component, Definition, Engine, Job, Part, Snapshot, Timestamp, Unread,
};

/// The parts of a snapshot beyond the workloads, the nodes, the policies and the configurations.
#[derive(Default)]
pub struct Wanted {
    /// Where the workloads are, if that is known.
    pub namespace: Option<String>,
    /// The components whose pods are read.
    pub pods: Vec<&'static Component>,
    /// Accounts to ask about, in place of those that the workloads name.
    pub accounts: Vec<(&'static Component, String)>,
    pub kubewarden: Option<Kubewarden>,
    pub bootc_nodes: bool,
    pub jobs: bool,
    pub probes: bool,
}

/// Holds what does not change during a run, so that no run fetches it twice.
pub struct Reader {
    pub api: Api,
    pub definition: Part<Option<Definition>>,
    logs: Logs,
}

impl Reader {
    pub async fn new(api: Api) -> Self {
        Self { definition: api.definition().await, api, logs: Logs::default() }
    }

    /// Tries again for a CRD that was not seen. One that was is taken to stay as it is.
    pub async fn refresh(&mut self) {
        if !matches!(self.definition, Ok(Some(_))) {
            self.definition = self.api.definition().await;
        }
    }

    /// Nothing but the CRD.
    pub fn start(&self) -> Snapshot {
        let seconds = SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |time| time.as_secs());
        let now = Timestamp::from_second(seconds.cast_signed()).unwrap_or_default();
        Snapshot { definition: self.definition.clone(), ..Snapshot::at(now) }
    }

    pub async fn snapshot(&self, wanted: &Wanted) -> Snapshot {
        let (api, mut cluster) = (&self.api, self.start());
        // After an outage every other request would fail in the same way, each after its own timeout.
        if let Some(outage) = self.definition.as_ref().err().filter(|unread| is_outage(unread)) {
            return Snapshot { configs: Err(outage.clone()), ..cluster };
        }
        for component in COMPONENTS {
            let mut search = api.search(component, wanted.namespace.as_deref()).await;
            if let Some(outage) = search.failure().filter(|unread| is_outage(unread)) {
                return Snapshot { configs: Err(outage.clone()), ..cluster };
            }
            let given = wanted.accounts.iter().find(|(own, _)| *own == component);
            let ask = async |namespace: &str, account: &str| {
                Some(
                    api.access(namespace, given.map_or(account, |(_, given)| given), &["list"])
                        .await,
                )
            };
            if search.workloads.is_empty() {
                search.assumed_access = ask(search.assumed_namespace(), component.workload).await;
            }
            for workload in &mut search.workloads {
                if wanted.pods.contains(&component) {
                    workload.pods = api.pods(workload).await;
                    self.logs.fill(api, workload, cluster.precedence()).await;
                }
                workload.access = ask(&workload.id.namespace, &workload.template.account).await;
            }
            cluster.searches.push(search);
        }
        if cluster.workloads().any(|workload| workload.pods.is_ok()) {
            let selectors = || cluster.workloads().flat_map(|it| &it.template.node_selector);
            cluster.nodes = api.nodes(|label| selectors().any(|it| it.contains_key(label))).await;
        }
        if wanted.jobs {
            cluster.jobs = self.jobs(&cluster).await;
        }
        cluster.guards =
            api.policies(wanted.kubewarden.as_ref().and_then(|it| it.policy.as_deref())).await;
        if wanted.bootc_nodes {
            cluster.bootc_nodes = api.busy_nodes().await;
        }
        cluster.configs = api.configurations().await.map_err(Unread::Failed);

        if wanted.probes && matches!(cluster.guards.admission_policy, Ok(Some(_))) {
            cluster.guards.admission_policy_probe =
                api.probe(Engine::AdmissionPolicy, &cluster).await;
        }
        if let Some(given) = &wanted.kubewarden
            && (given.policy.is_some() || !cluster.guards.is_builtin_alone())
        {
            let name = cluster.guards.policy().map_or("default", |policy| &policy.server);
            cluster.guards.server = Some(api.policy_server(name, given).await);
            if wanted.probes {
                cluster.guards.kubewarden_probe = api.probe(Engine::Kubewarden, &cluster).await;
            }
        }
        cluster
    }

    async fn jobs(&self, cluster: &Snapshot) -> Part<Vec<Job>> {
        let mut jobs = Vec::new();
        for namespace in cluster.workloads().map(|it| &it.id.namespace).collect::<BTreeSet<_>>() {
            jobs.extend(self.api.jobs(namespace).await?);
        }
        Ok(jobs)
    }
}

/// Whether no request at all can succeed.
pub fn is_outage(unread: &Unread) -> bool {
    use bootc_config::Code::{TimedOut, Unauthenticated, Unreachable};
    unread.has(&[Unreachable, TimedOut, Unauthenticated])
}

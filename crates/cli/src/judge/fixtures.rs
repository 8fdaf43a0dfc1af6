//! Snapshots for the tests of `judge` and `print`.

use bootc_config::internal::installed::resolve_stored;
use bootc_config::{Code, Diagnostic, PolicySettings};
use serde_json::{Value, json};

use super::expected::Loadable;
use crate::snapshot::*;

pub const NOW: i64 = 1_800_000_000;
pub const DAY: i64 = 86_400;

pub fn ago(seconds: i64) -> Option<Timestamp> {
    Timestamp::from_second(NOW - seconds).ok()
}

pub fn failed<T>(code: Code) -> Part<T> {
    Err(vec![Diagnostic::error(code, format!("the server says {code}"))].into())
}

pub fn poll(seconds: impl serde::Serialize) -> Value {
    json!({"daemon": {"statusPollPeriodSeconds": seconds}})
}

pub fn stored(name: &str, generation: i64, spec: Value) -> Stored {
    let metadata = json!({"name": name, "uid": format!("uid-{name}"), "generation": generation});
    json!({"metadata": metadata, "spec": spec}).try_into().unwrap()
}

pub fn pinned(config: Option<&Stored>) -> Pinned {
    Pinned::from(&resolve_stored(config.map(|config| &config.json)).unwrap())
}

pub fn settings(value: Value) -> Result<PolicySettings, Faults> {
    PolicySettings::from_json(value.to_string().as_bytes())
}

pub fn definition(crd: &str) -> Part<Option<Definition>> {
    let path = bootc_config_testkit::root().join("tests/cases").join(crd);
    Ok(Some(Definition {
        metadata: Metadata::default(),
        conditions: vec![condition("Established", "True")],
        serves_our_version: true,
        schema: Crd::new(&serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()).ok(),
    }))
}

pub fn condition(type_: &str, status: &str) -> Condition {
    Condition {
        type_: type_.into(),
        status: status.into(),
        message: "why".into(),
        ..Default::default()
    }
}

pub fn access(account: &str, missing: &[&'static str]) -> Access {
    Access {
        namespace: "ns".into(),
        account: account.into(),
        needed: &["list"],
        missing: Ok(missing.into()),
    }
}

pub fn command(component: &'static Component, flags: &str) -> CommandLine {
    let words = format!("bootc-config exec {} -- program {flags}", component.key);
    CommandLine { component, words: words.split_whitespace().map(Into::into).collect() }
}

/// It has been well for a day.
pub fn pod(name: &str, node: &str, pinned: Option<Pinned>) -> Pod {
    Pod {
        name: name.into(),
        uid: name.into(),
        node: Some(node.into()),
        created: ago(DAY),
        state: State::Running { is_ready: true },
        since: ago(DAY),
        started: ago(DAY),
        restarts: 0,
        has_crashed: false,
        restarted_for: None,
        restarted_at: None,
        command: None,
        pinned,
        log: Err(Unread::Skipped),
    }
}

pub fn search(component: &'static Component, pods: Vec<Pod>) -> Search {
    let workload = Workload {
        id: WorkloadRef { component, namespace: "ns".into(), name: component.key.into() },
        generation: 1,
        resource_version: "1".into(),
        selector: String::new(),
        template: Template {
            command: command(component, ""),
            expanded: command(component, ""),
            container: Container {
                image: "example.com:5000/operator:v1".into(),
                command_length: 5,
                ..Default::default()
            },
            account: component.key.into(),
            restarted_for: None,
            restarted_at: None,
            tolerations: Vec::new(),
            node_selector: Some(Default::default()),
        },
        progress: Progress { is_reported: true, desired: pods.len(), ..Default::default() },
        manual: None,
        record: None,
        old_checksum: None,
        access: Some(access(component.key, &[])),
        pods: Ok(pods),
    };
    Search {
        component,
        workloads: vec![workload],
        obstacle: None,
        namespace: None,
        assumed_access: None,
    }
}

pub fn rule(operations: &[&str]) -> Rule {
    let any = || vec!["*".into()];
    let operations = operations.iter().map(|it| it.to_string()).collect();
    Rule {
        api_groups: any(),
        api_versions: any(),
        resources: any(),
        operations,
        ..Default::default()
    }
}

pub fn policy(limits: Value) -> Policy {
    Policy {
        name: "bootc-config".into(),
        member: None,
        server: "default".into(),
        denies: true,
        fails_open: false,
        scope: Scope { rules: vec![rule(&["*"])], ..Default::default() },
        settings: settings(limits),
        grants: vec![super::doctor::policy::grant()],
        status: Some("active".into()),
        conditions: vec![condition("PolicyActive", "True")],
    }
}

pub fn by_webhook(message: &str) -> Part<Probe> {
    let webhook = "clusterwide-bootc-config.kubewarden.admission";
    Ok(Probe::Denied(format!("admission webhook \"{webhook}\" denied the request: {message}")))
}

/// The stored period is 60, in generation 2. The controller `c` and the daemons `d0` to `d2` have it.
pub fn healthy() -> Snapshot {
    let config = stored("a", 2, poll(60));
    let on = |name: &str, node| pod(name, &format!("n{node}"), Some(pinned(Some(&config))));
    let known = |account| (access(account, &[]), Basis::Known);
    Snapshot {
        now: ago(0).unwrap(),
        definition: definition("upstream-crd.json"),
        searches: vec![
            search(CONTROLLER, vec![on("c", 0)]),
            search(DAEMON, (0..3).map(|node| on(&format!("d{node}"), node)).collect()),
        ],
        nodes: Ok((0..3)
            .map(|node| Node { name: format!("n{node}"), ..Default::default() })
            .collect()),
        bootc_nodes: Ok(Vec::new()),
        jobs: Ok(Vec::new()),
        guards: Guards {
            policies: Ok(Some(vec![policy(json!({}))])),
            groups: Ok(Vec::new()),
            admission_policy: Ok(None),
            server: Some(Server {
                is_missing: false,
                serving: known("server"),
                scanning: known("scanner"),
            }),
            kubewarden_probe: by_webhook("[probe] metadata.annotations: in force"),
            admission_policy_probe: Err(Unread::Skipped),
        },
        configs: Ok(vec![config]),
    }
}

/// Short ways to spoil a [`healthy`] snapshot.
impl Snapshot {
    pub fn workload(&mut self, component: &Component) -> &mut Workload {
        &mut self.searches.iter_mut().find(|it| it.component == component).unwrap().workloads[0]
    }

    pub fn daemons(&mut self) -> &mut Vec<Pod> {
        self.workload(DAEMON).pods.as_mut().unwrap()
    }

    pub fn controller(&mut self) -> &mut Pod {
        &mut self.workload(CONTROLLER).pods.as_mut().unwrap()[0]
    }

    pub fn node(&mut self, index: usize) -> &mut Node {
        &mut self.nodes.as_mut().unwrap()[index]
    }

    pub fn policy(&mut self) -> &mut Policy {
        &mut self.guards.policies.as_mut().unwrap().as_mut().unwrap()[0]
    }

    /// Stores generation 3.
    pub fn edit(&mut self, spec: Value) -> &mut Self {
        self.configs = Ok(vec![stored("a", 3, spec)]);
        self
    }

    pub fn flags(&mut self, component: &'static Component, flags: &str) -> &mut Self {
        let template = &mut self.workload(component).template;
        (template.command, template.expanded) =
            (command(component, flags), command(component, flags));
        self
    }

    pub fn limit(&mut self, limits: Value) -> &mut Self {
        self.policy().settings = settings(limits);
        self
    }

    /// What the daemons would load now.
    pub fn target(&self) -> Target {
        Loadable::of(self).unwrap().expected(&self.searches[1].workloads[0].template.command).target
    }

    /// The daemons pin nothing, and their logs start with `text`.
    pub fn logs(&mut self, text: &str) -> &mut Self {
        let log = crate::read::logs::parse(text, DAEMON);
        self.daemons().iter_mut().for_each(|pod| (pod.pinned, pod.log) = (None, Ok(log.clone())));
        self
    }

    /// The daemons' template is as after a restart for `target`, and so are the first `pods`.
    pub fn restarted(&mut self, target: &Target, pods: usize) -> &mut Self {
        let (workload, note) = (self.workload(DAEMON), Some(target.annotation(1)));
        (workload.template.restarted_for, workload.progress.is_under_way) =
            (note.clone(), pods < 3);
        self.daemons().iter_mut().take(pods).for_each(|pod| pod.restarted_for = note.clone());
        self
    }

    /// The search for the daemon found nothing, for this reason if there is one.
    pub fn without_daemon(&mut self, obstacle: Option<Code>) -> &mut Self {
        let search = &mut self.searches[1];
        (search.workloads, search.assumed_access) = (Vec::new(), Some(access("usual", &["list"])));
        search.obstacle = obstacle.and_then(|code| failed::<()>(code).err());
        self
    }
}

pub fn crashing(cause: &str, is_init: bool) -> State {
    State::Crashing(Crash { container: "any".into(), is_init, cause: Some(Ok(cause.into())) })
}

pub fn pending(reason: &str, is_failing: bool) -> State {
    State::Pending { reason: reason.into(), is_failing }
}

pub fn taint(key: &str, effect: &str) -> Taint {
    Taint { key: key.into(), effect: effect.into(), ..Default::default() }
}

/// What `exec` logs.
pub fn daemon_log(seconds: u32) -> String {
    format!(
        "bootc-config: configuration \"a\", uid u, generation 1\nbootc-config: daemon.statusPollPeriodSeconds={seconds}s (resource)\nstarted\n"
    )
}

/// What an operator with its own loader logs.
pub fn own_log(generation: Option<i64>, overrides: &[&str]) -> String {
    let source = generation.map_or("defaults", |_| "BootcOperatorConfig/a");
    let fields = json!({"source": source, "uid": generation.map(|_| "uid-a"), "generation": generation, "cliOverrides": overrides});
    format!("2026-01-01T00:00:00Z\tINFO\tsetup\tLoaded operator configuration\t{fields}\n")
}

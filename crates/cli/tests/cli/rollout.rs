//! What `rollout` reads and writes, with Kubernetes' own controllers, under the CronJob's account.

mod histories;

use std::process::Command;

use bootc_config_testkit::{
    Cluster, Crd, Nodes, Output, Run, Scripted, ago, config, eventually, poll, shell,
};
use rstest::rstest;
use serde_json::{Value, json};

use crate::doctor::sees;
use crate::{cli, cli_on};

const NAMESPACE: &str = "bootc-operator";
const ACCOUNT: &str = "bootc-config-rollout";
const SETS: [&str; 2] =
    ["deployments/bootc-operator-controller-manager", "daemonsets/bootc-operator-daemon"];
const NEITHER: [bool; 2] = [false, false];

#[derive(Clone, Copy)]
enum Wiring {
    Pinned,
    /// The component of 0.1.0 sets no variable, and its image knows none.
    Logs,
}

/// bootc-operator and our CronJob, on three nodes.
struct Fleet<'a> {
    cluster: &'a Cluster,
    nodes: &'a Nodes<'a>,
}

fn with_fleet(wiring: Wiring, test: impl FnOnce(&Fleet<'_>)) {
    on(&Cluster::shared(Crd::Ours), wiring, test);
}

fn on(cluster: &Cluster, wiring: Wiring, test: impl FnOnce(&Fleet<'_>)) {
    let edit = if matches!(wiring, Wiring::Logs) { "s/BOOTC_CONFIG_/UNKNOWN_/" } else { "" };
    cluster
        .aim(shell(&format!(
            "kubectl kustomize tests/operator | sed '{edit}' | kubectl apply -f -"
        )))
        .ok();
    cluster.apply_chart(&json!({"kubewarden": {"enabled": false}, "rollout": {"enabled": true, "image": "a", "wait": "2m"}}));
    std::thread::scope(|scope| {
        let nodes = Nodes::start(scope, cluster);
        let _controllers = nodes.run(scope);
        let fleet = Fleet { cluster, nodes: &nodes };
        fleet.until("daemonset", "{..numberReady}", "3");
        fleet.until("deployment", "{..readyReplicas}", "1");
        test(&fleet);
    });
}

impl Fleet<'_> {
    fn kubectl(&self, args: &str) -> Command {
        self.cluster.kubectl(&format!("-n {NAMESPACE} {args}"))
    }

    fn until(&self, kind: &str, path: &str, text: &str) {
        let shown =
            || self.kubectl(&format!("get {kind} -o")).arg(format!("jsonpath={path}")).run().stdout;
        eventually(&format!("{kind} shows {text}"), || shown().contains(text));
    }

    fn set(&self, index: usize, method: &str, body: Value) -> Value {
        self.cluster.send(
            method,
            &format!("/apis/apps/v1/namespaces/{NAMESPACE}/{}", SETS[index]),
            &body,
        )
    }

    fn templates(&self) -> [Value; 2] {
        [0, 1].map(|index| self.set(index, "GET", Value::Null)["spec"]["template"].take())
    }

    fn sync(&self, spec: Value) {
        let mut apply = self.kubectl("apply --server-side --field-manager flux -f -");
        apply.feed(config("a", spec).to_string()).exits(0);
    }

    fn command(&self, args: &str) -> Command {
        let mut rollout = cli(&format!("rollout --namespace={NAMESPACE} {args}"));
        rollout.env("KUBECONFIG", self.cluster.kubeconfig_of(NAMESPACE, ACCOUNT));
        rollout
    }

    /// Asserts the exit code of `run`, and whether it restarted the controller and the daemon.
    #[track_caller]
    fn expect(&self, exit: i32, restarts: [bool; 2], run: impl FnOnce() -> Output) -> Output {
        let before = self.templates();
        let (output, after) = (run().exits(exit), self.templates());
        assert_eq!([0, 1].map(|index| before[index] != after[index]), restarts, "{output:#?}");
        output
    }

    #[track_caller]
    fn rollout(&self, args: &str, exit: i32, restarts: [bool; 2]) -> Output {
        self.expect(exit, restarts, || self.command(args).run())
    }

    /// A run that waits, while `meanwhile` does something.
    #[track_caller]
    fn during(
        &self,
        args: &str,
        exit: i32,
        restarts: [bool; 2],
        meanwhile: impl FnOnce(),
    ) -> Output {
        let mut command = self.command(args);
        self.expect(exit, restarts, || {
            std::thread::scope(|scope| {
                let run = scope.spawn(move || command.run());
                meanwhile();
                run.join().unwrap()
            })
        })
    }

    fn until_restarted(&self, kind: &str) {
        self.until(kind, "{..template.metadata.annotations}", "restarted-for");
    }

    fn bootc_node(&self, annotations: Value, desired: &str, reason: &str) {
        let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
        let spec = json!({"group": "node.bootc.dev", "scope": "Cluster", "names": {"kind": "BootcNode", "plural": "bootcnodes"}, "versions": [{"name": "v1alpha1", "served": true, "storage": true, "schema": schema}]});
        let crd = json!({"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "metadata": {"name": "bootcnodes.node.bootc.dev"}, "spec": spec});
        let idle = json!({"type": "Idle", "status": "False", "reason": reason, "lastTransitionTime": ago(3 * 86_400)});
        let node = json!({"apiVersion": "node.bootc.dev/v1alpha1", "kind": "BootcNode", "metadata": {"name": "node-1", "annotations": annotations}, "spec": {"desiredImageState": desired}, "status": {"conditions": [idle]}});
        for object in [crd, node] {
            eventually("it is stored", || {
                self.kubectl("apply -f -").feed(object.to_string()).code == 0
            });
        }
    }
}

fn both(seconds: u32) -> Value {
    json!({"controller": {"tagResolutionPeriodSeconds": seconds}, "daemon": {"statusPollPeriodSeconds": seconds}})
}

#[test]
fn a_change_reaches_every_pod_from_the_cron_jobs_own_pod() {
    with_fleet(Wiring::Pinned, |fleet @ Fleet { cluster, nodes }| {
        let job = fleet.kubectl("get cronjob -o jsonpath={..containers[0].args}").ok().json();
        let cron = || {
            let args = job.as_array().unwrap().iter().map(|word| word.as_str().unwrap());
            let mut pod = cluster.pod_with_binary(NAMESPACE, ACCOUNT);
            pod.args(["--remount-ro", "/", "/bootc-config/bootc-config"]).args(args).run()
        };
        assert!(!fleet.expect(0, NEITHER, cron).stderr.contains("warning"));

        fleet.sync(poll(60));
        sees(cluster, "daemon-pods", "warning", "3 daemons run with 300");
        fleet
            .rollout("--dry-run", 0, NEITHER)
            .says("daemonset/bootc-operator-daemon in bootc-operator would be restarted");
        fleet
            .expect(0, [false, true], cron)
            .says("3 of 3 pods show the new values")
            .says("the new values show in 3 pods");
        sees(cluster, "daemon-pods", "ok", "3 daemons run with 60");

        // A GitOps tool applies the workloads again, someone adds a label, and an input flaps.
        let again = "kubectl kustomize tests/operator | kubectl apply --server-side --force-conflicts --field-manager flux -f -";
        fleet.expect(0, NEITHER, || cluster.aim(shell(again)).run());
        cluster.patch("a", json!({"metadata": {"labels": {"a": "b"}}}));
        [90, 60].into_iter().for_each(|seconds| fleet.sync(poll(seconds)));
        fleet.expect(0, NEITHER, cron);

        cluster.clear();
        fleet.rollout("--wait 0", 0, [false, true]);
        fleet.rollout("--wait 0 --force", 0, NEITHER);
        let outcome = fleet.rollout("-o json", 0, NEITHER).json();
        let daemon = &outcome["workloads"][1];
        assert_eq!(
            [&daemon["kind"], &daemon["action"], &daemon["currentPods"]],
            [&json!("daemonset"), &json!("unchanged"), &json!(3)]
        );
        assert_eq!(nodes.log_requests(), 0);
        fleet
            .kubectl("get daemonset --show-managed-fields -o yaml")
            .ok()
            .says("manager: bootc-config-rollout");
        fleet
            .kubectl(&format!(
                "auth can-i patch daemonset/other --as system:serviceaccount:{NAMESPACE}:{ACCOUNT}"
            ))
            .run()
            .exits(1);
    });
}

#[rstest]
fn the_first_crash_ends_the_wait_and_the_way_back_works(
    #[values(Wiring::Pinned, Wiring::Logs)] wiring: Wiring,
) {
    with_fleet(wiring, |Fleet { cluster, nodes }| {
        nodes.set_program("case $1 in *=7s) echo 'panic: too often' >&2; exit 2; esac");
        let change = "apply --set daemon.statusPollPeriodSeconds=7 --rollout --wait 2m -o json";
        let outcome = cli_on(cluster, change).run().exits(1).json();
        let fault = &outcome["rollout"]["diagnostics"][0];
        assert!(
            fault["code"] == "crashed"
                && fault["message"].as_str().unwrap().ends_with("panic: too often"),
            "{outcome:#}"
        );
        let way_back = fault["help"].as_str().unwrap().split_once("with: ").unwrap().1;
        assert_eq!(
            way_back,
            "bootc-config apply --set daemon.statusPollPeriodSeconds=300 --rollout"
        );
        cluster.aim(shell(way_back)).ok();
        sees(cluster, "daemon-pods", "ok", "3 daemons run with 300");
    });
}

#[test]
fn of_two_runs_at_once_one_restarts_and_the_crd_is_fetched_once() {
    with_fleet(Wiring::Pinned, |fleet| {
        // The rival runs whole between this run's reading and its first patch.
        let after_rival = std::sync::OnceLock::new();
        std::thread::scope(|scope| {
            let proxy = Scripted::start(scope, |request, out| {
                if request.method == "PATCH" {
                    after_rival.get_or_init(|| {
                        (fleet.rollout("--wait 0", 0, [true, true]), fleet.templates())
                    });
                }
                fleet.cluster.forward(request, out)
            });
            let mut apply = cli("apply -f - --rollout --timeout 60s");
            apply
                .env("KUBECONFIG", proxy.kubeconfig())
                .feed(config("a", both(60)).to_string())
                .exits(0);
            let count =
                |part: &str| proxy.requests().iter().filter(|it| it.path.contains(part)).count();
            assert_eq!(
                [count("customresourcedefinitions"), count("fieldManager=bootc-config-rollout")],
                [1, 1]
            );
        });
        assert_eq!(after_rival.get().unwrap().1, fleet.templates());
    });
}

#[test]
fn nothing_is_touched_unless_a_new_pod_can_start_within_the_limits() {
    with_fleet(Wiring::Pinned, |fleet @ Fleet { cluster, .. }| {
        let refused = |cause| fleet.rollout("--wait 0 --force", 1, NEITHER).says(cause);
        fleet.sync(poll(1000000000.5));
        refused("wrong-type");
        fleet.sync(poll(60));
        fleet.rollout("", 0, [false, true]);
        cluster.deploy_admission_policy(&json!({"statusPollPeriodSeconds": {"max": 120}}));
        cluster.clear();
        refused("the default 300 is above the policy's maximum of 120");
        sees(cluster, "settings", "fault", "the default 300 is above");
        fleet.sync(poll(90));
        cluster.kubectl("delete clusterrolebinding bootc-config-workloads").ok();
        refused("bootc-operator:bootc-operator-controller-manager may not list");
    });
}

#[test]
fn with_the_rights_of_0_1_0_it_says_what_it_could_not_check() {
    with_fleet(Wiring::Pinned, |fleet @ Fleet { cluster, .. }| {
        let role = format!("/apis/rbac.authorization.k8s.io/v1/clusterroles/{ACCOUNT}");
        let mut rules = cluster.send("GET", &role, &Value::Null)["rules"].take();
        rules.as_array_mut().unwrap().retain(|rule| {
            !["nodes", "admissionpolic"].iter().any(|it| rule.to_string().contains(it))
                || rule.to_string().contains("bootcnodes")
        });
        cluster.send("PATCH", &role, &json!({"rules": rules}));
        fleet.sync(poll(60));
        fleet
            .rollout("", 0, [false, true])
            .says("could not check the nodes")
            .says("could not check the deployed limits");

        let as_cron_job =
            format!("--kubeconfig {}", cluster.kubeconfig_of(NAMESPACE, ACCOUNT).display());
        let checks = crate::doctor::checks(cluster, &as_cron_job);
        assert_eq!(crate::doctor::with_status(&checks, "fault"), [""; 0]);
        assert_eq!(
            [&checks["policy-server-access"]["status"], &checks["daemon-pods"]["status"]],
            ["unknown", "ok"]
        );

        cluster.kubectl("-n bootc-operator delete rolebinding --all").ok();
        fleet.sync(poll(90));
        fleet.rollout("--wait 0", 2, NEITHER).says("[forbidden]");
    });
}

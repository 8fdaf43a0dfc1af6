//! Both ways to install bootc-operator, under each CRD. Every command that is printed is run.

use bootc_config_testkit::{Cluster, Crd, Run, embedded_webhook, eventually, shell};
use rstest::rstest;
use serde_json::{Value, json};

use crate::cli_on;
use crate::doctor::{checks, sees, with_status};

fn helm_install(cluster: &Cluster, release: &str, namespace: &str) {
    let script = format!(
        "kubectl create namespace {namespace} --dry-run=client -o yaml | kubectl apply -f -
         helm template {release} tests/operator-chart -n {namespace} | kubectl apply -f -"
    );
    cluster.aim(shell(&script)).ok();
}

#[rstest]
fn each_command_is_right_about_the_install(
    #[values(false, true)] by_helm: bool,
    #[values(Crd::Ours, Crd::Upstream, Crd::Newer)] crd: Crd,
) {
    let cluster = Cluster::shared(crd);
    let run = |command: &str| cluster.aim(shell(command)).ok();
    let (namespace, controller) = if by_helm {
        ("fleet", "bootc-operator-controller")
    } else {
        ("bootc-operator", "bootc-operator-controller-manager")
    };
    match by_helm {
        true => helm_install(&cluster, "bootc-operator", namespace),
        false => _ = cluster.kubectl("apply -k tests/operator").ok(),
    }
    cluster.add_kubewarden_crd();
    cluster.apply_chart(&json!({"module": "example.com/a:v1", "workloads": {"namespace": namespace}, "doctor": {"clusterRole": true}}));
    cluster
        .kubectl("create clusterrolebinding doctor --clusterrole bootc-config-doctor --user nobody")
        .ok();
    let settings = cluster
        .kubectl("get clusteradmissionpolicy bootc-config -o jsonpath={.spec.settings}")
        .ok()
        .json();

    std::thread::scope(|scope| {
        let _policy = embedded_webhook(scope, &cluster, settings);
        let mut apply = cli_on(&cluster, "apply --set daemon.statusPollPeriodSeconds=45 --set");
        let printed = apply
            .arg(if crd == Crd::Newer {
                "controller.pullSecretNamespaces=[team-a, team-b]"
            } else {
                "controller.allowInsecureRegistry=on"
            })
            .ok()
            .stdout;
        let commands: Vec<_> = printed
            .lines()
            .filter(|line| line.starts_with("  kubectl") || line.starts_with("  bootc-config"))
            .collect();
        assert_eq!(commands.len(), 3, "{printed}");
        // No controller runs here, so there is no pod to restart.
        run(&format!("{} --wait 0", commands[0]))
            .says(&format!("deployment/{controller} in {namespace} unchanged"));
        commands[1..].iter().for_each(|command| _ = run(command).says("restarted"));

        // kubectl refuses to restart a workload twice in one second.
        std::thread::sleep(std::time::Duration::from_secs(1));
        let both = r#"{"spec": {"daemon": {"statusPollPeriodSeconds": 46}, "controller": {"tagResolutionPeriodSeconds": 47}}}"#;
        let warnings = cluster
            .kubectl("patch bootcoperatorconfig cluster --type merge -p")
            .arg(both)
            .ok()
            .stderr;
        let advice: Vec<_> = warnings
            .lines()
            .filter_map(|line| line.split_once(" (")?.1.strip_suffix(')'))
            .collect();
        assert_eq!(advice.len(), 2, "{warnings}");
        advice.iter().for_each(|command| _ = run(command).says("restarted"));

        let resolved = cli_on(&cluster, "resolve -o json --kubeconfig")
            .arg(cluster.kubeconfig_of(namespace, controller))
            .ok()
            .json();
        assert_eq!(
            resolved["settings"]["controller.tagResolutionPeriodSeconds"],
            json!({"value": 47, "source": "resource"})
        );

        let all =
            checks(&cluster, &format!("--kubeconfig {}", cluster.kubeconfig("nobody").display()));
        assert_eq!(
            [with_status(&all, "fault"), with_status(&all, "unknown")].concat(),
            [""; 0],
            "{all:#}"
        );
        assert_eq!(
            all["controller-access"]["message"],
            format!("{namespace}:{controller} may list")
        );
        assert_eq!(
            [&all["values"]["status"], &all["settings"]["status"], &all["workloads"]["status"]],
            ["ok"; 3]
        );

        cluster.kubectl("delete clusterrolebinding bootc-config-workloads").ok();
        run(sees(&cluster, "controller-access", "fault", controller)["fix"].as_str().unwrap());
        sees(&cluster, "controller-access", "ok", controller);
    });
}

fn advice(cluster: &Cluster, args: &str, seconds: u32) -> (Value, String) {
    let mut outcome = cli_on(
        cluster,
        &format!("apply -o json --set daemon.statusPollPeriodSeconds={seconds} {args}"),
    )
    .ok()
    .json();
    (
        outcome["restart"].take(),
        outcome["diagnostics"][0]["message"].as_str().unwrap_or_default().into(),
    )
}

#[test]
fn none_several_and_a_renamed_one_are_said_so() {
    let cluster = Cluster::shared(Crd::Ours);
    assert_eq!(
        advice(&cluster, "", 1),
        (json!([]), "the daemon is not deployed in any namespace".into())
    );
    cluster
        .aim(shell(
            "helm template a tests/operator-chart --set nameOverride=other | kubectl apply -f -",
        ))
        .ok();
    assert_eq!(
        advice(&cluster, "", 2),
        (json!(["kubectl -n default rollout restart daemonset/a-daemon"]), String::new())
    );
    helm_install(&cluster, "b", "fleet");
    let (restart, remark) = advice(&cluster, "", 3);
    assert!(
        restart.as_array().unwrap().len() == 2 && remark.contains("installed 2 times"),
        "{remark}"
    );
    assert_eq!(
        advice(&cluster, "-n fleet", 4).0,
        json!(["kubectl -n fleet rollout restart daemonset/b-daemon"])
    );
    sees(
        &cluster,
        "workloads",
        "warning",
        "daemonset/a-daemon in default, daemonset/b-daemon in fleet",
    );
    sees(&cluster, "daemon-access", "fault", "fleet:b-daemon may not list");
}

#[test]
fn without_permission_to_look_the_assumption_is_named() {
    let cluster = Cluster::shared(Crd::Newer);
    cluster
        .kubectl(
            "create clusterrole writer --verb list,create,update --resource bootcoperatorconfigs",
        )
        .ok();
    cluster.kubectl("create clusterrolebinding writer --clusterrole writer --user nobody").ok();
    eventually("the grant is in force", || cluster.verbs("nobody").contains(&"update"));
    let as_nobody = format!("--kubeconfig {}", cluster.kubeconfig("nobody").display());
    let (restart, remark) = advice(&cluster, &as_nobody, 1);
    assert!(
        restart[0].as_str().unwrap().ends_with("daemonset/bootc-operator-daemon")
            && remark.starts_with("assumed that"),
        "{remark}"
    );
    // It cannot read the CRD either, so the API server is the judge.
    cli_on(&cluster, &format!("apply {as_nobody} --set controller.pullSecretNamespaces=[a]")).ok();
    cli_on(&cluster, &format!("apply {as_nobody} --set controller.nothing=1"))
        .run()
        .exits(1)
        .says("unknown field");
}

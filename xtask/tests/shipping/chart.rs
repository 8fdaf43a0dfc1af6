use bootc_config::PolicySettings;
use bootc_config_testkit::{Cluster, Output, Run, eventually, root, tool, yaml_documents};
use serde_json::{Value, json};

use crate::copy_of_checkout;

fn template(values: &str) -> Output {
    tool("helm")
        .args([
            "template",
            "deploy/chart",
            "--kube-version=1.34.3",
            "--set=module=example.com/a:v1",
            "--set",
            values,
        ])
        .run()
}

fn documents(file: &str) -> Vec<Value> {
    yaml_documents(&std::fs::read_to_string(root().join(file)).unwrap())
}

fn kinds(objects: &[Value]) -> Vec<&str> {
    let mut kinds: Vec<_> = objects.iter().map(|object| object["kind"].as_str().unwrap()).collect();
    kinds.sort();
    kinds.dedup();
    kinds
}

#[test]
fn each_manifest_holds_its_kinds_and_none_that_installs_holds_a_configuration() {
    let [policy, role, binding, crd] =
        ["ClusterAdmissionPolicy", "ClusterRole", "ClusterRoleBinding", "CustomResourceDefinition"];
    assert_eq!(kinds(&documents("deploy/install.yaml")), [role, binding, crd]);
    assert_eq!(kinds(&documents("deploy/rbac.yaml")), [role, binding]);
    assert_eq!(kinds(&documents("deploy/policy.yaml")), [policy, role, binding]);
    assert_eq!(
        kinds(&yaml_documents(&template("crd.install=true").stdout)),
        [policy, role, binding, crd]
    );
    assert_eq!(
        kinds(&yaml_documents(&template("crd.install=false").stdout)),
        [policy, role, binding]
    );
    assert_eq!(
        documents("deploy/operator-config.yaml")[0]["spec"],
        json!(bootc_config::Spec::default())
    );
}

#[test]
fn the_policy_is_deployed_as_its_metadata_asks() {
    let (metadata, mut policy) =
        (&documents("policy-metadata.yml")[0], documents("deploy/policy.yaml"));
    let spec = policy.pop().unwrap()["spec"].take();
    for key in ["rules", "contextAwareResources", "mutating", "backgroundAudit"] {
        assert!(!spec[key].is_null() && spec[key] == metadata[key], "{key}");
    }
    assert_eq!([&spec["mode"], &spec["failurePolicy"]], ["protect", "Fail"]);
}

#[test]
fn a_misspelt_or_contradictory_value_fails_the_template() {
    for (values, cause) in [
        ("module=", "module is required"),
        ("module=example.com/a", "module"),
        ("module=https://example.com/a:v1", "module"),
        ("module=example.com/a@sha256:abc", "module"),
        ("setings.requiredName=a", "setings"),
        ("policyServer.nmae=a", "nmae"),
        ("workloads.namespace=", "namespace"),
        ("settings.requiredNmae=a", "requiredNmae"),
        ("settings.requiredName=A", "requiredName"),
        ("settings.unknownFields=allow", "unknownFields"),
        ("settings.statusPollPeriodSeconds.min=0", "min"),
        (
            "settings.statusPollPeriodSeconds.min=10,settings.statusPollPeriodSeconds.max=9",
            "min 10 is above max 9",
        ),
    ] {
        template(values).exits(1).says(cause);
    }
}

#[test]
fn values_reach_the_policy_in_a_form_that_it_accepts() {
    let digest = format!("example.com:5000/a/b@sha256:{}", "0".repeat(64));
    let values = format!(
        "{{module: '{digest}', policyServer: {{name: 'no'}}, settings: {{requiredName: '1', statusPollPeriodSeconds: {{max: 1209600}}}}}}"
    );
    let rendered = tool("helm")
        .args(["template", "deploy/chart", "--kube-version=1.34.3", "--values=-"])
        .feed(values)
        .exits(0)
        .stdout;
    let spec = yaml_documents(&rendered).pop().unwrap()["spec"].take();
    assert_eq!([&spec["module"], &spec["policyServer"]], [&format!("registry://{digest}"), "no"]);
    let expected = PolicySettings::from_json(
        br#"{"requiredName": "1", "statusPollPeriodSeconds": {"max": 1209600}}"#,
    );
    assert_eq!(PolicySettings::from_file("-", rendered.as_bytes()).unwrap(), expected.unwrap());
}

#[test]
fn install_upgrade_and_uninstall_leave_the_configuration_alone() {
    let cluster = Cluster::bare();
    cluster.add_kubewarden_crd();
    let helm = |args: &str| cluster.tool("helm", args);
    let grants = || {
        ["controller", "daemon", "policy-server", "audit-scanner", "nobody"]
            .map(|account| cluster.verbs(account).join(","))
    };

    let older = copy_of_checkout();
    let older_chart = older.path().join("deploy/chart");
    std::fs::copy(root().join("tests/cases/upstream-crd.json"), older_chart.join("files/crd.yaml"))
        .unwrap();
    helm("install bootc-config --set module=example.com/a:v1").arg(older_chart).ok();
    cluster.await_crd();
    eventually("exactly the documented verbs are granted", || {
        grants() == ["list", "list", "get,list,watch", "list", ""]
    });
    let stored = [cluster.create("mine", json!({"daemon": {"statusPollPeriodSeconds": 45}}))];

    helm("upgrade bootc-config deploy/chart --set module=example.com/a:v2,settings.requiredName=mine").ok();
    cluster
        .kubectl("get crd bootcoperatorconfigs.node.bootc.dev -o yaml")
        .ok()
        .says("maximum: 2147483647");
    cluster
        .kubectl("get clusteradmissionpolicy bootc-config -o yaml")
        .ok()
        .says("a:v2")
        .says("requiredName: mine");
    assert_eq!(cluster.configs(), stored);

    for step in [
        "uninstall bootc-config",
        "install bootc-config deploy/chart --set module=example.com/a:v2",
        "upgrade bootc-config deploy/chart --reuse-values --set crd.install=false",
        "uninstall bootc-config",
    ] {
        helm(step).ok();
        assert_eq!(cluster.configs(), stored, "{step}");
        assert_eq!(cluster.kubectl("get crd bootcoperatorconfigs.node.bootc.dev -o jsonpath={.metadata.deletionTimestamp}").ok().stdout, "");
    }
    eventually("nothing is granted", || grants() == [""; 5]);

    for _ in 0..2 {
        cluster
            .kubectl("apply --validate=strict -f deploy/install.yaml -f deploy/policy.yaml")
            .ok();
        assert_eq!(cluster.configs(), stored);
    }
    eventually("the plain manifests grant the same", || {
        grants() == ["list", "list", "get,list,watch", "list", ""]
    });
}

#[test]
fn the_component_puts_exec_before_both_workloads_and_keeps_their_arguments() {
    let objects =
        yaml_documents(&tool("kubectl").args(["kustomize", "tests/operator"]).ok().stdout);
    for (kind, component, program, args) in [
        ("Deployment", "controller", "manager", json!(["--leader-elect"])),
        ("DaemonSet", "daemon", "daemon", Value::Null),
    ] {
        let pod = &objects.iter().find(|object| object["kind"] == kind).unwrap()["spec"]["template"]
            ["spec"];
        let (init, main) = (&pod["initContainers"][0], &pod["containers"][0]);
        assert_eq!(
            main["command"],
            json!([
                "/bootc-config/bootc-config",
                "exec",
                component,
                "--retries=30",
                "--timeout=2m",
                "--",
                program
            ])
        );
        assert_eq!(
            (&main["args"], &init["image"]),
            (&args, &json!("registry.example.com/bootc-config:v1"))
        );
        assert!(
            [&init["volumeMounts"], &main["volumeMounts"], &pod["volumes"]]
                .iter()
                .all(|list| list[0]["name"] == "bootc-config")
        );
    }
}

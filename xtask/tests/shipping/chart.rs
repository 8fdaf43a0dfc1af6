use bootc_config::PolicySettings;
use bootc_config::internal::check::CHART_VALUES;
use bootc_config_testkit::{
    Cluster, Crd, Output, Run, embedded_webhook, eventually, root, shell, tool, yaml_documents,
};
use rstest::rstest;
use serde_json::{Value, json};

use crate::{copy_of_checkout, flags};

/// The chart of commit be4c1c9, file for file.
pub const RELEASED: &str = "tests/released/chart-0.1.0";

pub fn template(values: &str) -> Output {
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
    let policy = policy.pop().unwrap();
    for key in ["io.kubewarden.policy.severity", "io.kubewarden.policy.category"] {
        let stated = &metadata["annotations"][key];
        assert!(stated.is_string() && policy["metadata"]["annotations"][key] == *stated, "{key}");
    }
    let spec = &policy["spec"];
    for key in ["rules", "contextAwareResources", "mutating", "backgroundAudit"] {
        assert!(!spec[key].is_null() && spec[key] == metadata[key], "{key}");
    }
    assert_eq!([&spec["mode"], &spec["failurePolicy"]], ["protect", "Fail"]);
}

#[rstest]
#[case::no_module("module=", "module is required")]
#[case::a_module_with_no_tag("module=example.com/a", "module")]
#[case::a_module_by_https("module=https://example.com/a:v1", "module")]
#[case::a_short_digest("module=example.com/a@sha256:abc", "module")]
#[case::a_misspelt_value("setings.requiredName=a", "setings")]
#[case::a_misspelt_nested_value("policyServer.nmae=a", "nmae")]
#[case::no_namespace("workloads.namespace=", "namespace")]
#[case::a_misspelt_setting("settings.requiredNmae=a", "requiredNmae")]
#[case::a_bad_name("settings.requiredName=A", "requiredName")]
#[case::a_bad_choice("settings.unknownFields=allow", "unknownFields")]
#[case::a_zero_bound("settings.statusPollPeriodSeconds.min=0", "min")]
#[case::crossed_bounds(
    "settings.statusPollPeriodSeconds.min=10,settings.statusPollPeriodSeconds.max=9",
    "min 10 is above max 9"
)]
#[case::a_long_timeout("timeoutSeconds=31", "timeoutSeconds")]
#[case::flags_with_no_kubewarden(
    "workloads.guardFlags=true,kubewarden.enabled=false",
    "reads no flags"
)]
#[case::a_wait_with_no_unit("rollout.wait=10", "wait")]
#[case::a_misspelt_toleration("rollout.tolerations[0].kye=a", "kye")]
#[case::a_cron_job_with_no_image("rollout.enabled=true", "rollout.image is required")]
fn a_misspelt_or_contradictory_value_fails_the_template(#[case] values: &str, #[case] cause: &str) {
    template(values).exits(1).says(cause);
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
        br#"{"requiredName": "1", "unknownFields": "warn", "statusPollPeriodSeconds": {"max": 1209600}}"#,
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

    helm("install bootc-config --set module=example.com/a:v0.1.0").arg(RELEASED).ok();
    cluster.await_crd();
    eventually("exactly the documented verbs are granted", || {
        grants() == ["list", "list", "get,list,watch", "list", ""]
    });
    let stored = [cluster.create("mine", json!({"daemon": {"statusPollPeriodSeconds": 45}}))];

    helm("upgrade bootc-config deploy/chart --reuse-values --set workloads.guardFlags=true")
        .ok()
        .says("names version 0.1.0, which is older");
    cluster.kubectl("get clusteradmissionpolicy bootc-config-flags").ok();
    helm("upgrade bootc-config deploy/chart --set module=example.com/a:v2,settings.requiredName=mine").ok();
    cluster
        .kubectl("get crd bootcoperatorconfigs.node.bootc.dev -o yaml")
        .ok()
        .says("maximum: 2147483647");
    let mut table = String::new();
    eventually("the columns are served", || {
        table = cluster.kubectl("get bootcoperatorconfigs").run().stdout;
        table.contains("BOOTC-POLL-INTERVAL")
    });
    assert_eq!(
        table.lines().nth(1).unwrap().split_whitespace().take(4).collect::<Vec<_>>(),
        ["mine", "false", "300", "45"]
    );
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
fn the_core_knows_every_value_of_the_chart() {
    let values = documents("deploy/chart/values.schema.json").remove(0);
    assert_eq!(values["properties"].as_object().unwrap().keys().collect::<Vec<_>>(), CHART_VALUES);
}

#[test]
fn each_engine_can_be_chosen_and_every_object_gets_the_common_labels_and_annotations() {
    let [role, binding] = ["ClusterRole", "ClusterRoleBinding"];
    let alone =
        template("module=,kubewarden.enabled=false,admissionPolicy.enabled=true,crd.install=false")
            .exits(0)
            .stdout;
    assert_eq!(
        kinds(&yaml_documents(&alone)),
        [role, binding, "ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding"]
    );
    assert!(!alone.contains("policy-server"));
    let all = template(
        "commonLabels.team=a,commonAnnotations.owner=b,workloads.guardFlags=true,admissionPolicy.enabled=true,doctor.clusterRole=true,rollout.enabled=true,rollout.image=a,mode=monitor,failurePolicy=Ignore,timeoutSeconds=3",
    );
    let objects = yaml_documents(&all.exits(0).stdout);
    assert!(
        objects.len() == 18
            && objects.iter().all(|object| object["metadata"]["labels"] == json!({"team": "a"}))
            && objects.iter().all(|object| object["metadata"]["annotations"]["owner"] == "b"),
        "{}",
        objects.len()
    );
    let spec = |kind: &str| &objects.iter().find(|object| object["kind"] == kind).unwrap()["spec"];
    let policy = spec("ClusterAdmissionPolicy");
    assert_eq!(
        json!([policy["mode"], policy["failurePolicy"], policy["timeoutSeconds"]]),
        json!(["monitor", "Ignore", 3])
    );
    assert_eq!(
        spec("ValidatingAdmissionPolicyBinding")["validationActions"],
        json!(["Warn", "Audit"])
    );
}

#[test]
fn it_works_as_a_subchart() {
    let parent = tempfile::tempdir().unwrap();
    let script = r#"mkdir "$0/charts"; cp -R deploy/chart "$0/charts/bootc-config"; cd "$0"
        echo '{apiVersion: v2, name: site, version: 1.0.0, dependencies: [{name: bootc-config, version: "*", condition: bootc-config.enabled}]}' >Chart.yaml"#;
    shell(script).arg(parent.path()).ok();
    let render = |enabled: bool| {
        let values = format!(
            "--set=global.a=b,bootc-config.module=example.com/a:v1,bootc-config.enabled={enabled}"
        );
        yaml_documents(
            &tool("helm")
                .args(["template", ".", "--kube-version=1.34.3", &values])
                .current_dir(&parent)
                .ok()
                .stdout,
        )
        .len()
    };
    assert_eq!(
        [
            render(true),
            render(false),
            yaml_documents(&template("enabled=false").exits(0).stdout).len()
        ],
        [8, 0, 0]
    );
}

/// `helm upgrade --reuse-values` renders the new templates with nothing but the old values.
#[rstest]
#[case::the_first_release("tests/released/values-0.1.0.yaml")]
#[case::the_second_release("tests/released/chart-0.1.0/values.yaml")]
fn released_values_give_the_same_objects_as_todays(#[case] values: &str) {
    let copy = copy_of_checkout();
    std::fs::copy(root().join(values), copy.path().join("deploy/chart/values.yaml")).unwrap();
    let all = "module=example.com/a:v1,settings.unknownFields=warn,rollout.enabled=true,rollout.image=a,workloads.guardFlags=true";
    let mut helm = tool("helm");
    helm.args(["template", "deploy/chart", "--kube-version=1.34.3", "--set", all]);
    assert_eq!(
        yaml_documents(&helm.current_dir(&copy).ok().stdout),
        yaml_documents(&template(all).exits(0).stdout)
    );
}

#[test]
fn the_notes_say_when_the_module_is_older_than_the_chart() {
    let (cluster, copy) = (Cluster::shared(Crd::Ours), copy_of_checkout());
    cluster.add_kubewarden_crd();
    let [own, other] = ["1", "2"].map(|digit| format!("sha256:{}", digit.repeat(64)));
    std::fs::write(copy.path().join("deploy/chart/files/module-digest"), &own).unwrap();
    let install = "install a deploy/chart --dry-run --take-ownership --set";
    for (module, warning) in [
        ("a.b:5000/c:v0.1.0".into(), Some("names version 0.1.0")),
        (format!("a.b/c:0.1.9-rc1@{other}"), Some("names version 0.1.9")),
        (format!("a.b/c@{other}"), Some("another digest")),
        (format!("mirror.b/c@{own}"), None),
        (format!("a.b/c:v{}", env!("CARGO_PKG_VERSION")), None),
        ("a.b/c:v10.0.0".into(), None),
        ("a.b:1/c:latest".into(), None),
    ] {
        let mut helm = cluster.tool("helm", &format!("{install} module={module}"));
        let notes = helm.current_dir(&copy).ok().says(warning.unwrap_or("NOTES")).stdout;
        assert_eq!(notes.contains("WARNING"), warning.is_some(), "{module}");
    }
}

#[test]
fn the_policy_for_flags_denies_a_bad_one_and_no_other_workload_waits_for_it() {
    let cluster = std::sync::Arc::new(Cluster::with(Crd::Ours));
    flags::install_operator(&cluster);
    cluster.deploy_policy();
    std::thread::scope(|scope| {
        let server = embedded_webhook(scope, &cluster, flags::settings());
        cluster.register_flags_webhook(server.port());
        flags::assert_only_new_bad_flags_are_denied(&cluster);
    });
    flags::assert_only_a_change_of_flags_needs_the_server(&cluster);
}

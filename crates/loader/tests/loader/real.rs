use std::time::Duration;

use bootc_config_loader::kube::config::{KubeConfigOptions, Kubeconfig};
use bootc_config_loader::{Code, Error, Loader, Source, kube};
use bootc_config_testkit::{CONFIGS, Cluster, Crd, Run, cases, eventually};
use serde_json::{Value, json};

use crate::{load, runtime, sources};

/// This binary has two rustls providers and no default, so each TLS test also shows no panic.
fn account(cluster: &Cluster, name: &str) -> Loader {
    Loader::new().kubeconfig(cluster.kubeconfig(name))
}

#[test]
fn an_account_with_only_list_sees_none_one_updated_and_two() {
    let cluster = Cluster::with(Crd::Ours);
    assert_eq!(cluster.verbs("daemon"), ["list"]);
    let daemon = || account(&cluster, "daemon");

    let none = load(daemon()).unwrap();
    assert_eq!((none.config.is_none(), none.daemon.bootc_poll_interval.as_secs()), (true, 300));
    assert_eq!(sources(&none), [Source::Default; 3]);

    let stored = cluster.create("zebra", json!({"controller": {"allowInsecureRegistry": true}, "daemon": {"statusPollPeriodSeconds": 45}}));
    let one = load(daemon()).unwrap();
    assert_eq!(
        json!(one.config),
        json!({"name": "zebra", "uid": stored["metadata"]["uid"], "generation": 1})
    );
    assert_eq!(
        (one.controller.allow_insecure_registry, one.daemon.bootc_poll_interval),
        (true, Duration::from_secs(45))
    );
    assert!(one.diagnostics.is_empty());

    cluster.patch("zebra", json!({"spec": {"daemon": {"statusPollPeriodSeconds": 90}}}));
    let updated = load(daemon().flags(["--allow-insecure-registry=false"])).unwrap();
    assert_eq!(sources(&updated), [Source::Flag, Source::Resource, Source::Resource]);
    assert_eq!(
        (updated.controller.allow_insecure_registry, updated.daemon.bootc_poll_interval.as_secs()),
        (false, 90)
    );
    assert_eq!(updated.config.unwrap().generation, Some(2));

    let own_client = runtime().block_on(async {
        let kubeconfig = Kubeconfig::read_from(cluster.kubeconfig("daemon")).unwrap();
        let config =
            kube::Config::from_custom_kubeconfig(kubeconfig, &KubeConfigOptions::default())
                .await
                .unwrap();
        Loader::new()
            .kubeconfig("unused")
            .client(kube::Client::try_from(config).unwrap())
            .load()
            .await
    });
    assert_eq!(own_client.unwrap().daemon, updated.daemon);

    cluster.create("ant", json!({}));
    let error = load(daemon()).unwrap_err();
    assert!(
        matches!(&error, Error::Multiple { names, .. } if names == &["ant", "zebra"]),
        "{error}"
    );
    assert!(error.to_string().contains("has 2: ant, zebra (keep one"), "{error}");
}

#[test]
fn no_crd_no_permission_a_bad_token_and_a_strange_ca_each_have_their_error() {
    let cluster = Cluster::bare();
    cluster.kubectl("apply -f deploy/rbac.yaml").ok();
    eventually("the grant is in force", || cluster.verbs("controller") == ["list"]);
    let error = |name| load(account(&cluster, name)).unwrap_err();
    assert!(matches!(error("controller"), Error::CrdMissing));
    assert!(error("controller").to_string().contains("CRD not installed"));
    assert!(
        matches!(error("nobody"), Error::Forbidden { message, .. } if message.contains("\"nobody\" cannot list"))
    );
    assert!(matches!(error("stranger"), Error::Unauthenticated));
    assert!(matches!(
        load(account(&cluster, "admin").context("other")),
        Err(Error::NoCluster { .. })
    ));

    let mut kubeconfig: Value =
        serde_json::from_slice(&std::fs::read(cluster.kubeconfig("admin")).unwrap()).unwrap();
    kubeconfig["clusters"][0]["cluster"]["tls-server-name"] = json!("other.example");
    let error =
        load(Loader::new().kubeconfig(cluster.file("other", kubeconfig.to_string()))).unwrap_err();
    assert!(
        matches!(error, Error::Unreachable { .. })
            && error.to_string().contains("certificate not valid"),
        "{error}"
    );
}

#[test]
fn a_stored_bad_period_is_an_error_and_a_newer_field_is_a_warning() {
    let cluster = Cluster::with(Crd::Upstream);
    for bad in [json!(2147483648_u32), json!(1000000000.5)] {
        cluster.create("old", json!({"daemon": {"statusPollPeriodSeconds": bad}}));
        let error = load(account(&cluster, "daemon")).unwrap_err();
        let blamed = "spec.daemon.statusPollPeriodSeconds";
        assert!(
            matches!(&error, Error::Invalid { name, faults, .. } if name == "old" && faults[0].path == blamed),
            "{error}"
        );
        cluster.clear();
    }
    cluster.add_newer_field("newer");
    cluster.create("new", json!({"controller": {"newer": "a", "tagResolutionPeriodSeconds": 7}}));
    cluster.patch("new", json!({"status": {"ready": true}}));
    let resolved = load(account(&cluster, "controller")).unwrap();
    assert_eq!(resolved.controller.tag_resolution_interval.as_secs(), 7);
    let found: Vec<_> =
        resolved.diagnostics.iter().map(|warning| (warning.code, &*warning.path)).collect();
    assert_eq!(found, [(Code::UnknownField, "spec.controller.newer")]);
}

#[test]
fn our_crd_gives_every_spec_row_its_verdict() {
    // The server takes a number within a billionth of a whole one for an integer, and no schema
    // keyword changes that. The policy and the loader refuse these.
    let nearly_whole =
        ["tag=1.0000000001", "tag=300.0000001", "tag=1000000000.5", "tag=2147483646.5"];
    let cluster = Cluster::with(Crd::Ours);
    for case in cases::about_spec() {
        let (status, reply) = cluster.request(
            "admin",
            "POST",
            &format!("{CONFIGS}?dryRun=All&fieldValidation=Strict"),
            case.text.as_ref().unwrap(),
        );
        assert_eq!(
            status == 201,
            case.expect == "accept" || nearly_whole.contains(&&*case.name),
            "{}: {reply}",
            case.name
        );
        if case.expect == "accept" {
            case.assert_specs(&[serde_json::from_str::<Value>(&reply).unwrap()["spec"].take()]);
        }
    }
}

//! The ValidatingAdmissionPolicy, in a real API server.

use std::collections::BTreeSet;
use std::sync::{Barrier, Mutex};
use std::time::Instant;

use bootc_config::PolicySettings;
use bootc_config::internal::schema::settings_schema;
use bootc_config::internal::text::faults_in;
use bootc_config_host::cluster_with;
use bootc_config_testkit::generate::{near, samples};
use bootc_config_testkit::{CONFIGS, Cluster, Crd, POLICY, Run, config, request, tool};
use proptest::prelude::*;
use proptest::sample::select;
use rstest::rstest;
use serde_json::{Value, json};

/// Mostly what the CRD lets through, with each bound of `settings` and its neighbours.
fn specs(settings: &Value) -> impl Strategy<Value = Value> + use<> {
    let period = |key: &str| {
        let bounds = ["min", "max"].into_iter().filter_map(|side| settings[key][side].as_i64());
        let mut values = json!([
            null,
            null,
            1,
            300,
            300.0,
            2147483647,
            2147483648_u32,
            1000000000.5,
            300.0000001,
            1e15,
            0
        ])
        .as_array()
        .unwrap()
        .clone();
        values
            .extend(bounds.flat_map(|bound| [bound - 1, bound, bound, bound + 1]).map(Value::from));
        select(values)
    };
    let (switch, newer) = (
        select(vec![json!(null), json!(false), json!(true)]),
        select(vec![json!(null), json!(null), json!(["a"]), json!(["b"])]),
    );
    (switch, period("tagResolutionPeriodSeconds"), newer, period("statusPollPeriodSeconds")).prop_map(|(insecure, tag, newer, poll)| {
        json!({"controller": {"allowInsecureRegistry": insecure, "tagResolutionPeriodSeconds": tag, "pullSecretNamespaces": newer}, "daemon": {"statusPollPeriodSeconds": poll}})
    })
}

fn faults(message: &str) -> BTreeSet<String> {
    faults_in(message).into_iter().map(|(code, path)| format!("{code} {path}")).collect()
}

#[rstest]
fn it_agrees_with_the_module_wherever_the_crd_lets_a_request_through(
    #[values(Crd::Upstream, Crd::Newer)] crd: Crd,
) {
    let (cluster, mut denials) = (Cluster::shared(crd), Vec::new());
    let is_valid = |settings: &Value| {
        settings.is_object() && PolicySettings::from_json(settings.to_string().as_bytes()).is_ok()
    };
    let strict = json!({"requiredName": "s0", "insecureRegistry": "deny", "unknownFields": "deny", "statusPollPeriodSeconds": {"min": 301}});
    for mut settings in samples(near(&settings_schema()).prop_filter("valid", is_valid), 5)
        .into_iter()
        .chain([strict])
    {
        // To Helm, an omitted value is the chart's default.
        settings["unknownFields"] = json!(settings["unknownFields"].as_str().unwrap_or("deny"));
        // With no policy, the server shows what admission would be given, and stores what it would not allow.
        cluster.remove_admission_policy();
        cluster.clear();
        let as_served = |method: &str, path: String, object: &Value| {
            let (status, reply) = cluster.request("admin", method, &path, &object.to_string());
            (status < 300).then(|| serde_json::from_str::<Value>(&reply).unwrap())
        };
        let mut trials = Vec::new();
        for (index, (old, new)) in
            samples((specs(&settings), specs(&settings)), 60).into_iter().enumerate()
        {
            let name =
                settings["requiredName"].as_str().filter(|_| index % 2 == 0).unwrap_or("other");
            trials.push(("POST", CONFIGS.to_owned(), config(name, new.clone()), Value::Null));
            if let Some(stored) =
                as_served("POST", CONFIGS.into(), &config(&format!("stored-{index}"), old))
            {
                let (mut next, section) = (stored.clone(), ["controller", "daemon"][index % 2]);
                next["spec"][section] = new[section].clone();
                trials.push(("PUT", format!("{CONFIGS}/stored-{index}"), next, stored));
            }
        }
        let trials: Vec<_> = trials
            .into_iter()
            .filter_map(|(method, path, object, old)| {
                let path = format!("{path}?dryRun=All");
                Some((as_served(method, path.clone(), &object)?, method, path, object, old))
            })
            .collect();

        cluster.deploy_admission_policy(&settings);
        for (served, method, path, object, old) in trials {
            let review = request(if old.is_null() { "CREATE" } else { "UPDATE" }, served, old);
            let module = POLICY
                .validate(
                    review.to_string().as_bytes(),
                    settings.to_string().as_bytes(),
                    cluster_with(&[""; 0]),
                )
                .unwrap();
            let (status, reply) = cluster.request("admin", method, &path, &object.to_string());
            let denial = if status < 300 {
                String::new()
            } else {
                serde_json::from_str::<Value>(&reply).unwrap()["details"]["causes"][0]["message"]
                    .to_string()
            };
            assert_eq!(
                (status < 300, faults(&denial)),
                (module.accepted, faults(&module.message.unwrap_or_default())),
                "{settings}\n{review}\n{reply}"
            );
            denials.push(denial);
        }
    }
    let allowed = denials.iter().filter(|denial| denial.is_empty()).count();
    assert!(denials.len() > 400 && allowed > 30, "{allowed} of {}", denials.len());
    for code in ["wrong-type", "out-of-range", "required-name", "insecure-registry"]
        .into_iter()
        .chain((crd == Crd::Newer).then_some("unknown-field"))
    {
        assert!(denials.iter().any(|denial| denial.contains(code)), "{code}");
    }
}

#[test]
fn twenty_simultaneous_creates_store_one() {
    let cluster = Cluster::shared(Crd::Ours);
    cluster.deploy_admission_policy(&json!({"requiredName": "c0"}));
    let (start, spans) = (Barrier::new(20), Mutex::new(Vec::new()));
    std::thread::scope(|scope| {
        for index in 0..20 {
            let (cluster, start, spans) = (&cluster, &start, &spans);
            scope.spawn(move || {
                start.wait();
                let began = Instant::now();
                cluster.request(
                    "admin",
                    "POST",
                    CONFIGS,
                    &config(&format!("c{}", index % 10), json!({})).to_string(),
                );
                spans.lock().unwrap().push(began..Instant::now());
            });
        }
    });
    let spans = spans.into_inner().unwrap();
    assert!(
        spans.iter().any(|one| spans.iter().filter(|other| other.contains(&one.start)).count() > 1),
        "no two creates overlapped"
    );
    assert_eq!(
        cluster.configs().iter().map(|object| &object["metadata"]["name"]).collect::<Vec<_>>(),
        ["c0"]
    );
}

#[test]
fn insecure_registries_get_their_warning_and_the_notes_ask_for_a_name() {
    let cluster = Cluster::shared(Crd::Ours);
    cluster.deploy_admission_policy(&json!({}));
    let insecure = config("a", json!({"controller": {"allowInsecureRegistry": true}})).to_string();
    bootc_config_testkit::eventually("it warns", || {
        cluster
            .kubectl("create --dry-run=server -f -")
            .feed(&insecure)
            .exits(0)
            .stderr
            .contains("[insecure-registry]")
    });
    let notes = |values: &str| {
        let install = "install a deploy/chart --dry-run=client --set kubewarden.enabled=false,admissionPolicy.enabled=true";
        cluster
            .aim(tool("helm"))
            .args(install.split(' '))
            .args(["--set", values])
            .ok()
            .stdout
            .contains("only once you set settings.requiredName")
    };
    assert_eq!([notes("enabled=true"), notes("settings.requiredName=a")], [true, false]);
}

use bootc_config::Code::{self, *};
use bootc_config::internal::admission::{Cluster, Verdict, review};
use bootc_config::internal::text::faults_in;
use bootc_config_testkit::{config, create, poll, request, update};
use rstest::rstest;
use serde_json::{Value, json};

/// Lists these names. One that starts with `gone` is not found, and a get of `broken` fails.
struct Listed(Vec<String>);

impl Cluster for Listed {
    fn list(&self) -> Result<Vec<u8>, String> {
        let items: Vec<_> = self.0.iter().map(|name| config(name, json!({}))).collect();
        Ok(json!({"items": items}).to_string().into())
    }

    fn exists(&self, name: &str) -> Result<bool, String> {
        if name == "broken" { Err("refused".into()) } else { Ok(!name.starts_with("gone")) }
    }
}

pub fn verdict_on(payload: &[u8]) -> Verdict {
    review(payload, &Listed(Vec::new()))
}

pub fn verdict(request: &Value, settings: Value) -> Verdict {
    verdict_on(json!({"request": request, "settings": settings}).to_string().as_bytes())
}

/// The codes of a denial, or else those of the warnings.
fn codes(verdict: Verdict) -> Result<Vec<Code>, Vec<Code>> {
    let codes_in =
        |text: &str| faults_in(text).into_iter().map(|(code, _)| code).collect::<Vec<_>>();
    match verdict {
        Verdict::Allow(warnings) => Ok(warnings.iter().flat_map(|text| codes_in(text)).collect()),
        Verdict::Deny(message) => Err(codes_in(&message)),
    }
}

fn insecure(on: bool) -> Value {
    json!({"controller": {"allowInsecureRegistry": on}})
}

fn with(mut request: Value, key: &str, value: Value) -> Value {
    request[key] = value;
    request
}

fn probe(spec: Value, dry_run: bool) -> Value {
    let mut request = with(create("a", spec), "dryRun", json!(dry_run));
    request["object"]["metadata"]["annotations"] = json!({"bootc-config/probe": ""});
    request
}

#[rstest]
#[case::the_defaults(create("a", json!({})), json!(null), Ok(vec![]))]
#[case::a_new_value(create("a", poll(9)), json!({}), Ok(vec![RestartRequired]))]
#[case::no_spec(create("a", json!(null)), json!({}), Err(vec![Required]))]
#[case::a_spec_removed(update(json!({}), json!(null)), json!({}), Err(vec![Required]))]
#[case::a_repair(update(poll(0), json!({})), json!({}), Ok(vec![RestartRequired]))]
#[case::another_bad_value(update(poll(0), poll(-1)), json!({}), Err(vec![OutOfRange]))]
#[case::a_default_spelt_out(update(json!({}), poll(300.0)), json!({}), Ok(vec![]))]
#[case::insecure_warns(create("a", insecure(true)), json!({}), Ok(vec![RestartRequired, InsecureRegistry]))]
#[case::insecure_allowed(create("a", insecure(true)), json!({"insecureRegistry": "allow"}), Ok(vec![RestartRequired]))]
#[case::insecure_denied(create("a", insecure(true)), json!({"insecureRegistry": "deny"}), Err(vec![InsecureRegistry]))]
#[case::insecure_turned_off(update(insecure(true), insecure(false)), json!({"insecureRegistry": "deny"}), Ok(vec![RestartRequired]))]
#[case::a_default_out_of_bounds(create("a", json!({})), json!({"statusPollPeriodSeconds": {"max": 299}}), Err(vec![OutOfRange]))]
#[case::another_fields_bounds(update(json!({}), poll(9)), json!({"tagResolutionPeriodSeconds": {"min": 400}}), Ok(vec![RestartRequired]))]
#[case::the_required_name(create("a", json!({})), json!({"requiredName": "a", "clusterLookup": false}), Ok(vec![]))]
#[case::another_name(create("b", json!({})), json!({"requiredName": "a"}), Err(vec![RequiredName]))]
#[case::no_lookup(create("a", json!({})), json!({"clusterLookup": false}), Ok(vec![SingletonUnchecked]))]
#[case::bad_settings(create("a", poll(0)), json!({"a": 1}), Err(vec![UnknownField]))]
#[case::a_probe(probe(json!({}), true), json!({}), Err(vec![Probe]))]
#[case::a_bad_probe(probe(poll(0), true), json!({}), Err(vec![OutOfRange]))]
#[case::a_probe_that_is_no_dry_run(probe(json!({}), false), json!({}), Ok(vec![]))]
#[case::a_plain_dry_run(with(create("a", json!({})), "dryRun", json!(true)), json!({}), Ok(vec![]))]
#[case::a_delete(request("DELETE", json!(null), config("a", poll(0))), json!({}), Ok(vec![]))]
#[case::another_kind(with(create("a", poll(0)), "kind", json!({"group": "", "kind": "Pod"})), json!({}), Ok(vec![]))]
#[case::no_group(with(create("a", poll(0)), "kind", json!({"kind": "BootcOperatorConfig"})), json!({}), Err(vec![Syntax]))]
#[case::an_empty_kind(with(create("a", poll(0)), "kind", json!({"group": "", "kind": ""})), json!({}), Err(vec![Syntax]))]
#[case::no_object(request("CREATE", json!([]), json!(null)), json!({}), Err(vec![Syntax]))]
fn a_request_gets_its_verdict(
    #[case] request: Value,
    #[case] settings: Value,
    #[case] expected: Result<Vec<Code>, Vec<Code>>,
) {
    assert_eq!(codes(verdict(&request, settings)), expected);
}

#[rstest]
#[case::its_own_name(vec!["new"], Ok(vec![]))]
#[case::a_rival(vec!["gone", "old"], Err(vec![MultipleConfigs]))]
#[case::ten_stale_entries(vec!["gone"; 10], Ok(vec![]))]
#[case::eleven_stale_entries(vec!["gone"; 11], Err(vec![MultipleConfigs]))]
#[case::a_failed_get(vec!["broken"], Err(vec![LookupFailed, MultipleConfigs]))]
fn a_create_looks_for_rivals(
    #[case] listed: Vec<&str>,
    #[case] expected: Result<Vec<Code>, Vec<Code>>,
) {
    let payload = json!({"request": create("new", json!({}))}).to_string();
    let cluster = Listed(listed.into_iter().map(String::from).collect());
    assert_eq!(codes(review(payload.as_bytes(), &cluster)), expected);
}

#[test]
fn a_restart_warning_names_only_what_changed() {
    let Verdict::Allow(warnings) = verdict(&update(json!({}), poll(9)), json!({})) else {
        panic!()
    };
    assert!(
        warnings[0].contains("restart the daemon to apply statusPollPeriodSeconds ("),
        "{warnings:?}"
    );
}

#[test]
fn warnings_fit_4_kib_with_the_restarts_first_and_a_count_of_the_rest() {
    let mut spec = json!({"daemon": {"statusPollPeriodSeconds": 9}, "controller": {"allowInsecureRegistry": true}});
    (0..13).for_each(|index| spec[format!("{index}{}", "\u{200b}".repeat(64))] = json!(1));
    let Verdict::Allow(warnings) = verdict(&create("a", spec), json!({"unknownFields": "warn"}))
    else {
        panic!()
    };
    assert!((3000..=4096).contains(&warnings.concat().len()), "{warnings:?}");
    assert_eq!(
        warnings.last().unwrap(),
        &format!("[unknown-field] and {} more", 17 - warnings.len())
    );
    assert_eq!(
        codes(Verdict::Allow(warnings)).unwrap()[..4],
        [RestartRequired, RestartRequired, InsecureRegistry, UnknownField]
    );
}

#[rstest]
#[case::a_bare_word(format!("{{{}}}", "x".repeat(17_000)), Err(vec![Syntax]))]
#[case::a_bad_escape(format!("\"{}\\x\"", "x".repeat(17_000)), Err(vec![Syntax]))]
#[case::brackets_in_text(format!("[\"\\\"{}\"]", "[".repeat(17_000)), Ok(vec![]))]
#[case::many_shallow_lists(format!("[{}{{}}]", "[],".repeat(17_000)), Ok(vec![]))]
#[case::the_deepest_allowed(format!("{} {}", "[".repeat(252), "]".repeat(252)), Ok(vec![]))]
#[case::one_level_more(format!("{}{}", "[".repeat(253), "]".repeat(253)), Err(vec![TooLarge]))]
fn every_byte_of_what_no_rule_reads_is_checked(
    #[case] labels: String,
    #[case] expected: Result<Vec<Code>, Vec<Code>>,
) {
    let payload = json!({"request": create("a", json!({}))})
        .to_string()
        .replace("\"name\"", &format!("\"labels\": {labels}, \"name\""));
    assert_eq!(codes(verdict_on(payload.as_bytes())), expected);
}

/// A workload whose pods are the operator's `component`, and whose one container is `container`.
fn workload(component: &str, mut container: Value) -> Value {
    container["name"] = json!(if component == "daemon" { "daemon" } else { "manager" });
    let labels = json!({"app.kubernetes.io/name": "bootc-operator", "app.kubernetes.io/component": component});
    json!({"spec": {"template": {"metadata": {"labels": labels}, "spec": {"containers": [container]}}}})
}

fn controller(words: &str) -> Value {
    workload("controller", json!({"args": words.split(' ').collect::<Vec<_>>()}))
}

fn with_env(words: &str, env: Value) -> Value {
    let mut object = controller(words);
    object["spec"]["template"]["spec"]["containers"][0]["env"] = env;
    object
}

fn relabelled(mut object: Value, name: &str) -> Value {
    object["spec"]["template"]["metadata"]["labels"]["app.kubernetes.io/name"] = json!(name);
    object
}

fn behind_a_sidecar(words: &str) -> Value {
    let mut object = controller("--leader-elect");
    let containers = object["spec"]["template"]["spec"]["containers"].as_array_mut().unwrap();
    containers.insert(0, json!({"name": "proxy", "args": [words]}));
    object
}

fn workload_verdict(old: Value, new: Value, settings: Value) -> Verdict {
    let operation = if old.is_null() { "CREATE" } else { "UPDATE" };
    let kind = json!({"group": "apps", "version": "v1", "kind": "Deployment"});
    verdict(&with(request(operation, new, old), "kind", kind), settings)
}

fn limits() -> Value {
    let bounds = json!({"min": 30, "max": 600});
    json!({"insecureRegistry": "deny", "tagResolutionPeriodSeconds": bounds, "statusPollPeriodSeconds": bounds})
}

#[rstest]
#[case::no_flag(controller("--leader-elect"), Ok(vec![]))]
#[case::insecure(controller("--allow-insecure-registry"), Err(vec![InsecureRegistry]))]
#[case::the_last_value_counts(controller("--allow-insecure-registry -allow-insecure-registry=0"), Ok(vec![]))]
#[case::just_below(controller("-tag-resolution-interval 29.999s"), Err(vec![OutOfRange]))]
#[case::at_the_bound(controller("--tag-resolution-interval=10m"), Ok(vec![]))]
#[case::no_unit(controller("--tag-resolution-interval=60"), Err(vec![InvalidFlag]))]
#[case::misread(controller("--allow-insecure-registry false"), Err(vec![InvalidFlag]))]
#[case::the_other_programs_flag(controller("--bootc-poll-interval=1m"), Err(vec![InvalidFlag]))]
#[case::a_daemon_in_a_deployment(workload("daemon", json!({"args": ["--bootc-poll-interval=1s"]})), Err(vec![OutOfRange]))]
#[case::someone_elses(relabelled(controller("--allow-insecure-registry"), "other"), Ok(vec![]))]
#[case::a_sidecars_flag(behind_a_sidecar("--allow-insecure-registry"), Ok(vec![]))]
#[case::behind_exec(controller("bootc-config exec controller -- manager --allow-insecure-registry"), Err(vec![InsecureRegistry]))]
#[case::behind_another_wrapper(controller("tini -- /manager --allow-insecure-registry"), Err(vec![InsecureRegistry]))]
#[case::before_words_like_execs(controller("--allow-insecure-registry=true exec controller --"), Err(vec![InsecureRegistry]))]
#[case::in_a_script(workload("controller", json!({"command": ["sh", "-c", "manager --allow-insecure-registry"]})), Ok(vec![NotRendered]))]
#[case::a_good_variable(with_env("--tag-resolution-interval=$(A)", json!([{"name": "A", "value": "1m"}])), Ok(vec![]))]
#[case::a_variable_made_of_another(with_env("--tag-resolution-interval=$(B)", json!([{"name": "A", "value": "1"}, {"name": "B", "value": "$(A)s"}])), Err(vec![OutOfRange]))]
#[case::a_flag_in_a_variable(with_env("$(A)", json!([{"name": "A", "value": "--allow-insecure-registry"}])), Err(vec![InsecureRegistry]))]
#[case::a_variable_from_elsewhere(with_env("--tag-resolution-interval=$(A)", json!([{"name": "A", "value": "1m"}, {"name": "A", "valueFrom": {}}])), Ok(vec![NotRendered]))]
#[case::a_variable_that_is_overridden(controller("--tag-resolution-interval=$(A) --tag-resolution-interval=1m"), Ok(vec![]))]
#[case::a_bad_value_beside_a_variable(controller("--tag-resolution-interval=x --tag-resolution-interval=$(A)"), Err(vec![InvalidFlag]))]
#[case::another_flags_variable(controller("--node-name=$(NODE)"), Ok(vec![]))]
fn a_new_workloads_flags_keep_the_limits(
    #[case] object: Value,
    #[case] expected: Result<Vec<Code>, Vec<Code>>,
) {
    assert_eq!(codes(workload_verdict(Value::Null, object, limits())), expected);
}

#[rstest]
#[case::an_old_flag("--allow-insecure-registry", "--leader-elect --allow-insecure-registry", Ok(vec![]))]
#[case::an_old_value_respelt("--tag-resolution-interval=1s", "-tag-resolution-interval 1000ms", Ok(vec![]))]
#[case::another_bad_value("--tag-resolution-interval=1s", "--tag-resolution-interval=2s", Err(vec![OutOfRange]))]
#[case::a_second_fault("--tag-resolution-interval=1s", "--tag-resolution-interval=1s --allow-insecure-registry", Err(vec![InsecureRegistry]))]
#[case::one_repair_of_two("--tag-resolution-interval=x --allow-insecure-registry", "--allow-insecure-registry", Ok(vec![]))]
#[case::an_override_removed("--allow-insecure-registry --allow-insecure-registry=false", "--allow-insecure-registry", Err(vec![InsecureRegistry]))]
#[case::an_old_misread_flag("--allow-insecure-registry no --tag-resolution-interval=1s", "--allow-insecure-registry no --tag-resolution-interval=1s", Ok(vec![]))]
#[case::a_hidden_flag_comes_into_force("--allow-insecure-registry no --tag-resolution-interval=1s", "--allow-insecure-registry=false --tag-resolution-interval=1s", Err(vec![OutOfRange]))]
#[case::a_bad_value_behind_a_hidden_good_one("--allow-insecure-registry no --tag-resolution-interval=1m", "--tag-resolution-interval=1s --allow-insecure-registry no --tag-resolution-interval=1m", Err(vec![OutOfRange]))]
fn an_update_of_a_workload_is_judged_on_the_values_that_change(
    #[case] old: &str,
    #[case] new: &str,
    #[case] expected: Result<Vec<Code>, Vec<Code>>,
) {
    assert_eq!(codes(workload_verdict(controller(old), controller(new), limits())), expected);
}

#[test]
fn a_template_that_gains_the_labels_or_changes_a_variable_is_judged() {
    let insecure = controller("--allow-insecure-registry");
    let verdict = workload_verdict(relabelled(insecure.clone(), "other"), insecure, limits());
    assert_eq!(codes(verdict), Err(vec![InsecureRegistry]));
    let [old, new] = ["1m", "1s"].map(|value| {
        with_env("--tag-resolution-interval=$(A)", json!([{"name": "A", "value": value}]))
    });
    assert_eq!(codes(workload_verdict(old, new, limits())), Err(vec![OutOfRange]));
}

#[rstest]
#[case::insecure_warns("--allow-insecure-registry", Ok(vec![InsecureRegistry]))]
#[case::a_variable_is_no_matter("--tag-resolution-interval=$(A)", Ok(vec![]))]
#[case::a_refused_flag_is_denied("--tag-resolution-interval", Err(vec![InvalidFlag]))]
fn flags_are_judged_with_no_settings_too(
    #[case] words: &str,
    #[case] expected: Result<Vec<Code>, Vec<Code>>,
) {
    assert_eq!(codes(workload_verdict(Value::Null, controller(words), json!({}))), expected);
}

#[test]
fn variables_that_double_each_other_are_not_expanded_without_end() {
    let doubled =
        |index| json!({"name": format!("V{index}"), "value": format!("$(V{0})$(V{0})", index - 1)});
    let env = [json!({"name": "V0", "value": "1s"})].into_iter().chain((1..200).map(doubled));
    let object = with_env("--tag-resolution-interval=$(V199)", env.collect());
    assert_eq!(codes(workload_verdict(Value::Null, object, limits())), Ok(vec![NotRendered]));
}

#[test]
fn a_string_is_read_alike_wherever_its_odd_byte_stands() {
    let payload = json!({"request": create("a", json!({"KEY": 1}))}).to_string();
    let (before, after) = payload.split_once("KEY").unwrap();
    for offset in 0..20 {
        let lead = "k".repeat(offset);
        let denial = |odd: &[u8]| {
            let payload = [before.as_bytes(), lead.as_bytes(), odd, after.as_bytes()].concat();
            let Verdict::Deny(message) = verdict_on(&payload) else { panic!() };
            message
        };
        for (odd, meant) in [("\\u0041", "A"), ("\\\"", "\""), ("é!#]", "é!#]"), (" ", " ")] {
            assert!(denial(odd.as_bytes()).contains(&format!("spec.{lead}{meant}: unknown field")));
        }
        for odd in [&b"\n"[..], b"\x1f", b"\0", b"\xff", b"\xc3", b"\\x"] {
            assert!(denial(odd).starts_with("[syntax]"), "{odd:?} at {offset}");
        }
    }
}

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

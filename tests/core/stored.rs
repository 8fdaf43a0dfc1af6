use bootc_config::internal::flags::{Flags, resolve};
use bootc_config::internal::stored::{ListFault, config_in_list, too_many};
use bootc_config_testkit::{config, poll};
use rstest::rstest;
use serde_json::{Value, json};

fn list(items: Value, token: &str) -> Value {
    json!({"apiVersion": "node.bootc.dev/v1alpha1", "kind": "BootcOperatorConfigList", "metadata": {"continue": token}, "items": items})
}

fn outcome(list: &Value) -> String {
    match config_in_list(list.to_string().as_bytes()) {
        Ok(config) => json!(resolve(config.as_ref(), &Flags::default()).config).to_string(),
        Err(ListFault::Malformed(fault)) => fault.message,
        Err(ListFault::Multiple { names, more }) => too_many(&names, more).message,
        Err(ListFault::Invalid(name, faults)) => format!("{name}: {}", faults[0].code),
    }
}

fn named(count: usize) -> Value {
    (0..count).rev().map(|index| config(&format!("c{index:02}"), json!({}))).collect()
}

#[rstest]
#[case::none(list(json!([]), ""), "null")]
#[case::one(list(json!([{"metadata": {"name": "a", "uid": "u", "generation": 2}, "spec": {}}]), ""), r#"{"generation":2,"name":"a","uid":"u"}"#)]
#[case::a_bad_value(list(json!([config("a", poll(0))]), ""), "a: out-of-range")]
#[case::a_list_for_a_period(list(json!([config("a", poll([1]))]), ""), "a: wrong-type")]
#[case::two(list(named(2), ""), "has 2: c00, c01")]
#[case::twenty(list(named(20), ""), "c18, c19")]
#[case::too_many_to_name(list(named(21), ""), "c19, ...")]
#[case::another_page(list(named(1), "x"), "more than 1: c00, ...")]
#[case::a_nameless_item(list(json!([config("a", json!({})), {}]), ""), "an item has no name")]
#[case::no_items(list(json!({}), ""), "no list of items")]
#[case::another_kind(json!({"apiVersion": "node.bootc.dev/v1alpha1", "kind": "BootcNodeList", "items": []}), "not a list of configurations")]
#[case::another_version(json!({"apiVersion": "v1", "kind": "BootcOperatorConfigList", "items": []}), "not a list of configurations")]
fn a_list_gives_settings_only_for_at_most_one_valid_item(
    #[case] list: Value,
    #[case] ending: &str,
) {
    assert!(outcome(&list).ends_with(ending), "{}", outcome(&list));
}

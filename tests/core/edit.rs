use bootc_config::internal::edit::{Edit, changes};
use bootc_config_testkit::{HEAD, config, poll};
use rstest::rstest;
use serde_json::{Value, json};

const POLL: &str = "daemon.statusPollPeriodSeconds";

fn live() -> Value {
    let mut live = config(
        "mine",
        json!({"controller": {"tagResolutionPeriodSeconds": 7, "newer": [1]}, "daemon": {"statusPollPeriodSeconds": 8}}),
    );
    live["metadata"] = json!({"name": "mine", "resourceVersion": "5", "labels": {"a": "b"}, "finalizers": ["a.example/a"]});
    live
}

fn from_file(rest: &str) -> Edit {
    let mut edit = Edit::default();
    edit.read_file("a", format!("{HEAD}{rest}").as_bytes()).unwrap();
    edit
}

#[rstest]
#[case::a_merge("spec: {daemon: {statusPollPeriodSeconds: 9e0}}", false, json!([7, 9]))]
#[case::a_null_removes_nothing("spec: {daemon: {statusPollPeriodSeconds: null}, controller: null}", false, json!([7, 8]))]
#[case::a_replace("spec: {daemon: {statusPollPeriodSeconds: 9}}", true, json!([null, 9]))]
fn a_file_changes_only_our_fields(
    #[case] rest: &str,
    #[case] replace: bool,
    #[case] periods: Value,
) {
    let mut edit = from_file(rest);
    edit.replace = replace;
    let object = edit.onto(Some(&live())).unwrap();
    let (controller, daemon) = (&object["spec"]["controller"], &object["spec"]["daemon"]);
    assert_eq!(
        json!([controller["tagResolutionPeriodSeconds"], daemon["statusPollPeriodSeconds"]]),
        periods
    );
    assert_eq!((&controller["newer"], &object["metadata"]), (&json!([1]), &live()["metadata"]));
}

#[test]
fn labels_and_finalizers_are_added_and_what_the_server_owns_is_left_out() {
    let edit = from_file(
        "  uid: old\n  labels: {c: d}\n  finalizers: [b.example/b, a.example/a]\nspec: {}\nstatus: {}",
    );
    let object = edit.onto(Some(&live())).unwrap();
    let expected = json!({"name": "mine", "resourceVersion": "5", "labels": {"a": "b", "c": "d"}, "finalizers": ["a.example/a", "b.example/b"]});
    assert_eq!((&object["metadata"], object.get("status")), (&expected, None));
}

#[test]
fn a_new_object_holds_only_what_was_given() {
    let mut edit = Edit::default();
    edit.set(&format!("{POLL}=9")).unwrap();
    assert_eq!(edit.onto(None).unwrap(), config("cluster", poll(9)));
}

#[test]
fn a_stored_bad_value_is_refused_until_it_is_unset() {
    let (mut edit, bad) = (Edit::default(), config("a", poll(0)));
    assert_eq!(edit.onto(Some(&bad)).unwrap_err()[0].path, format!("spec.{POLL}"));
    edit.unset(POLL).unwrap();
    assert_eq!(edit.onto(Some(&bad)).unwrap()["spec"], json!({"daemon": {}}));
}

#[rstest]
#[case::a_new_object_against_the_defaults(None, poll(9), json!([[POLL, 300, 9]]))]
#[case::a_default_spelt_out(Some(json!({})), poll(300), json!([]))]
#[case::a_removed_value(Some(poll(9)), json!({"daemon": null}), json!([[POLL, 9, 300]]))]
#[case::newer_fields(Some(json!({"a": 1})), json!({"daemon": {"b": [2]}}), json!([["a", 1, null], ["daemon.b", null, [2]]]))]
fn changes_are_the_values_that_differ_after_defaults(
    #[case] old: Option<Value>,
    #[case] new: Value,
    #[case] expected: Value,
) {
    let all = changes(old.map(|spec| config("a", spec)).as_ref(), &config("a", new));
    let changed =
        all.iter().filter(|change| change.is_change()).map(|it| json!([it.path, it.old, it.new]));
    assert_eq!(changed.collect::<Value>(), expected);
}

//! The effect of a write, and exit codes.

use bootc_config::{Code, Diagnostic};
use rstest::rstest;
use serde_json::{Value, json};

use super::Exit;
use super::apply::{Action, effect, undone_edits};
use super::fixtures::{poll, stored};
use crate::snapshot::Precedence::{self, FlagWins, ResourceWins};

#[rstest]
#[case::no_change(poll(60), poll(60), ResourceWins, Action::Unchanged, &[])]
#[case::a_period(poll(60), poll(9), FlagWins, Action::Updated, &["daemon"])]
#[case::a_default_spelt_out(json!({}), poll(300), FlagWins, Action::Updated, &[])]
#[case::a_default_that_now_beats_a_flag(json!({}), poll(300), ResourceWins, Action::Updated, &["daemon"])]
#[case::a_newer_field(json!({}), json!({"controller": {"a": 1}}), FlagWins, Action::Updated, &["controller"])]
#[case::a_newer_section(json!({}), json!({"drain": {"a": 1}}), FlagWins, Action::Updated, &["controller", "daemon"])]
fn an_update(
    #[case] old: Value,
    #[case] new: Value,
    #[case] precedence: Precedence,
    #[case] action: Action,
    #[case] due: &[&str],
) {
    let old = stored("a", 1, old);
    let effect = effect(Some(&old), &stored("a", 2, new), precedence);
    assert_eq!(
        (effect.action, effect.due.iter().map(|it| it.key).collect()),
        (action, due.to_vec())
    );
}

#[test]
fn a_new_configuration_concerns_only_the_component_that_it_names() {
    let effect = effect(None, &stored("a", 1, poll(300)), ResourceWins);
    let due: Vec<_> = effect.due.iter().map(|it| it.key).collect();
    assert_eq!((effect.action, due), (Action::Created, vec!["daemon"]));
}

#[rstest]
#[case::on_the_server("kustomize-controller", "Apply", true)]
#[case::argo_cd_on_the_client("argocd-controller", "Update", true)]
#[case::a_single_edit("kubectl-edit", "Update", false)]
fn a_manager_that_keeps_applying_a_value_contests_it(
    #[case] manager: &str,
    #[case] operation: &str,
    #[case] contests: bool,
) {
    let mut old = stored("a", 1, poll(60));
    let fields = json!({"f:spec": {"f:daemon": {"f:statusPollPeriodSeconds": {}}}});
    old.json["metadata"]["managedFields"] =
        json!([{"manager": manager, "operation": operation, "fieldsV1": fields}]);
    let contested = effect(Some(&old), &stored("a", 2, poll(9)), FlagWins).contested;
    let path = "daemon.statusPollPeriodSeconds".to_owned();
    assert_eq!(contested, Vec::from_iter(contests.then_some((manager, path))));
}

#[rstest]
#[case::kept(poll(9), false)]
#[case::undone(poll(60), true)]
fn a_retry_sees_the_edit_that_it_would_undo(#[case] ours: Value, #[case] is_undone: bool) {
    let [first, live, ours] = [poll(60), poll(9), ours].map(|spec| stored("a", 1, spec).json);
    let edit = ("spec.daemon.statusPollPeriodSeconds".to_owned(), json!(9));
    assert_eq!(undone_edits(Some(&first), &live, &ours), Vec::from_iter(is_undone.then_some(edit)));
}

#[test]
fn a_reply_that_is_too_large_is_no_verdict() {
    assert_eq!(Exit::of(&[Diagnostic::error(Code::TooLarge, "a reply")]), Exit::CouldNotRun);
}

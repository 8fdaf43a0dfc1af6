//! Seeded, so that a failure repeats.

use std::cell::Cell;

use bootc_config::internal::admission::Verdict;
use bootc_config::internal::check::{Role, Target, fixed};
use bootc_config::internal::schema::{resource_schema, settings_schema};
use bootc_config::{Checker, Code, Diagnostic, PolicySettings};
use bootc_config_testkit::generate::{near, seeded};
use bootc_config_testkit::{cases, config, create, update};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::TestRunner;
use serde_json::{Value, json};

use crate::admission::{verdict, verdict_on};
use crate::check;

const CASES: u32 = 2000;

/// Asserts that both sides of `verdicts` always agree, and that each answer was common.
#[track_caller]
fn agree<S: Strategy>(inputs: S, verdicts: impl Fn(&S::Value) -> [bool; 2]) {
    let valid = Cell::new(0);
    let result = TestRunner::new(seeded(CASES)).run(&inputs, |input| {
        let [ours, theirs] = verdicts(&input);
        prop_assert_eq!(ours, theirs);
        valid.set(valid.get() + u32::from(ours));
        Ok(())
    });
    result.unwrap();
    assert!((CASES / 25..CASES * 4 / 5).contains(&valid.get()), "{valid:?} of {CASES} were valid");
}

fn specs() -> BoxedStrategy<Value> {
    near(&resource_schema()["properties"]["spec"])
}

#[test]
fn the_core_agrees_with_an_independent_validator_on_the_resource() {
    let validator = jsonschema::validator_for(&resource_schema()).unwrap();
    agree(specs().prop_map(|spec| config("cluster", spec)), |object| {
        [check(object.to_string()).valid, validator.is_valid(object)]
    });
}

#[test]
fn the_core_agrees_with_an_independent_validator_on_the_settings() {
    let validator = jsonschema::validator_for(&settings_schema()).unwrap();
    let crossed = |bounds: &Value| {
        bounds["min"].as_f64().zip(bounds["max"].as_f64()).is_some_and(|(min, max)| min > max)
    };
    agree(near(&settings_schema()), |settings| {
        let ordered = !settings.as_object().is_some_and(|map| map.values().any(crossed));
        [
            PolicySettings::from_json(settings.to_string().as_bytes()).is_ok(),
            validator.is_valid(settings) && ordered,
        ]
    });
}

#[test]
fn a_create_is_allowed_exactly_when_check_passes() {
    agree(specs(), |spec| {
        let allowed = matches!(verdict(&create("a", spec.clone()), json!({})), Verdict::Allow(_));
        [allowed, check(config("a", spec.clone()).to_string()).valid]
    });
}

/// The policy passes over most of this review, and the settings' reader builds all of it.
#[test]
fn json_is_well_formed_for_us_exactly_when_it_is_for_serde_json() {
    let review = cases::file("reviews/update.json");
    let marks = select(&["", ",", ":", "\"", "{", "}", "[", "]", "0", "-", " ", "\n", "\\"]);
    let damaged = (0..review.len(), 0..2_usize, marks)
        .prop_map(|(at, length, mark)| [&review[..at], mark, &review[at + length..]].concat());
    agree(damaged, |text| {
        let built = PolicySettings::from_json(text.as_bytes()).unwrap_err()[0].code != Code::Syntax;
        let skipped = !matches!(verdict_on(text.as_bytes()), Verdict::Deny(why) if why.contains("not valid JSON"));
        assert_eq!(built, skipped);
        [built, serde_json::from_str::<Value>(text).is_ok()]
    });
}

/// A recorded file with a few marks of YAML put in.
pub fn damaged_files() -> impl Strategy<Value = Vec<u8>> {
    let marks = select(&[
        "\t", "\n", "\r", " ", ": ", "- ", "{", "}", "[", "]", "\"", "'", "&a ", "*a", "<<: ",
        "!!int ", "|", "#", "---", "\u{e9}", "\u{1b}",
    ]);
    let seeds = select(cases::all().iter().map(cases::Case::bytes).collect::<Vec<_>>());
    (seeds, prop::collection::vec((any::<Index>(), 0..3_usize, marks), 1..4)).prop_map(
        |(mut bytes, edits)| {
            for (at, length, mark) in edits {
                let at = at.index(bytes.len() + 1);
                bytes.splice(at..bytes.len().min(at + length), mark.bytes());
            }
            bytes
        },
    )
}

proptest! {
    #![proptest_config(seeded(CASES))]

    #[test]
    fn an_update_that_changes_nothing_is_allowed_in_silence(spec in specs()) {
        let strict = json!({"insecureRegistry": "deny", "statusPollPeriodSeconds": {"max": 9}});
        prop_assert_eq!(verdict(&update(spec.clone(), spec), strict), Verdict::Allow(Vec::new()));
    }

    #[test]
    fn in_any_role_a_damaged_file_never_panics_and_a_fix_never_breaks_it(bytes in damaged_files()) {
        let inline = format!("patches:\n- target: {{kind: BootcOperatorConfig}}\n  patch: |\n    {}", String::from_utf8_lossy(&bytes).replace('\n', "\n    "));
        for (role, bytes) in [(Role::Found, &bytes[..]), (Role::Patch(Target::CONFIG), &bytes), (Role::Found, inline.as_bytes())] {
            let found = |bytes: Vec<u8>| {
                let mut checker = Checker::new(PolicySettings::default());
                checker.add_as(role, "a", bytes);
                checker.finish().diagnostics
            };
            let before = found(bytes.into());
            let broken = |found: &[Diagnostic]| found.iter().filter(|it| matches!(it.code, Code::Syntax | Code::DuplicateKey)).count();
            prop_assert_eq!(broken(&found(fixed(bytes, &before))), broken(&before));
        }
    }

    #[test]
    fn a_damaged_file_never_panics_and_never_puts_control_characters_in_a_message(bytes in damaged_files()) {
        for found in check(&bytes).diagnostics {
            let (excerpt, marked) = &found.location.as_ref().unwrap().excerpt;
            let text = found.to_string() + excerpt;
            prop_assert!(!text.contains(char::is_control) && excerpt.get(marked.clone()).is_some(), "{:?}", found);
        }
    }
}

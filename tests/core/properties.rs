//! Seeded, so that a failure repeats.

use bootc_config::PolicySettings;
use bootc_config::internal::{resource_schema, settings_schema};
use bootc_config_testkit::cases::{self, near};
use bootc_config_testkit::config;
use fastrand::Rng;
use serde_json::Value;

use crate::check;

const CASES: usize = 5000;

#[track_caller]
fn assert_both_verdicts_were_common(valid: usize) {
    assert!((CASES / 25..CASES * 4 / 5).contains(&valid), "{valid} of {CASES} were valid");
}

#[test]
fn the_core_agrees_with_an_independent_validator_on_the_resource() {
    let (schema, mut rng, mut valid) = (resource_schema(), Rng::with_seed(1), 0);
    let validator = jsonschema::validator_for(&schema).unwrap();
    for _ in 0..CASES {
        let object = config("cluster", near(&schema["properties"]["spec"], &mut rng));
        assert_eq!(check(object.to_string()).valid, validator.is_valid(&object), "{object}");
        valid += usize::from(validator.is_valid(&object));
    }
    assert_both_verdicts_were_common(valid);
}

#[test]
fn the_core_agrees_with_an_independent_validator_on_the_settings() {
    let (schema, mut rng, mut valid) = (settings_schema(), Rng::with_seed(2), 0);
    let validator = jsonschema::validator_for(&schema).unwrap();
    let crossed = |bounds: &Value| {
        bounds["min"].as_f64().zip(bounds["max"].as_f64()).is_some_and(|(min, max)| min > max)
    };
    for _ in 0..CASES {
        let settings = near(&schema, &mut rng);
        let expected = validator.is_valid(&settings)
            && !settings.as_object().is_some_and(|map| map.values().any(crossed));
        assert_eq!(
            PolicySettings::from_json(settings.to_string().as_bytes()).is_ok(),
            expected,
            "{settings}"
        );
        valid += usize::from(expected);
    }
    assert_both_verdicts_were_common(valid);
}

#[test]
fn json_is_well_formed_for_us_exactly_when_it_is_for_serde_json() {
    let (review, mut rng, mut valid) = (cases::file("reviews/update.json"), Rng::with_seed(7), 0);
    for _ in 0..CASES {
        let mut text = review.clone();
        let at = rng.usize(..text.len());
        text.replace_range(
            at..at + rng.usize(..2),
            rng.choice(["", ",", ":", "\"", "{", "}", "[", "]", "0", "-", " ", "\n", "\\"])
                .unwrap(),
        );
        let faults = PolicySettings::from_json(text.as_bytes()).unwrap_err();
        let expected = serde_json::from_str::<Value>(&text).is_ok();
        assert_eq!(faults[0].code != bootc_config::Code::Syntax, expected, "{text}");
        valid += usize::from(expected);
    }
    assert_both_verdicts_were_common(valid);
}

#[test]
fn a_damaged_file_never_panics_and_never_puts_control_characters_in_a_message() {
    let (seeds, mut rng) = (cases::all(), Rng::with_seed(3));
    let marks = [
        "\t", "\n", "\r", " ", ": ", "- ", "{", "}", "[", "]", "\"", "'", "&a ", "*a", "<<: ",
        "!!int ", "|", "#", "---", "\u{e9}", "\u{1b}",
    ];
    for _ in 0..CASES {
        let mut bytes = rng.choice(&seeds).unwrap().bytes();
        for _ in 0..rng.usize(1..4) {
            let at = rng.usize(..=bytes.len());
            bytes.splice(
                at..bytes.len().min(at + rng.usize(..3)),
                rng.choice(marks).unwrap().bytes(),
            );
        }
        for found in check(&bytes).diagnostics {
            let (excerpt, marked) = &found.location.as_ref().unwrap().excerpt;
            assert!(
                !format!("{found}{excerpt}").contains(char::is_control)
                    && excerpt.get(marked.clone()).is_some(),
                "{found:?}"
            );
        }
    }
}

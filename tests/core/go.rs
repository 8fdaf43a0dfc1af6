use std::time::Duration;

use bootc_config::internal::flags::{Flags, parse_duration, resolve};
use bootc_config::internal::resource::FIELDS;
use bootc_config::{Code, Source, Value};
use bootc_config_testkit::cases::rows;
use bootc_config_testkit::generate::seeded;
use proptest::prelude::*;
use serde_json::{Map, Value as Json, json};

#[test]
fn durations_are_read_as_go_reads_them() {
    for row in rows::<Json>("go-durations.jsonl") {
        assert_eq!(parse_duration(row["text"].as_str().unwrap()), row["nanos"].as_i64(), "{row}");
    }
}

#[test]
fn flags_are_read_as_go_reads_them_but_a_period_must_be_above_zero() {
    for row in rows::<Json>("go-flags.jsonl") {
        let args: Vec<String> = serde_json::from_value(row["args"].clone()).unwrap();
        let ours = Flags::read(&args).checked().ok().map(|flags| {
            let set = FIELDS.iter().filter_map(|field| match flags.value(field)? {
                Value::Duration(duration) => {
                    Some((field.flag.into(), json!(duration.as_nanos() as i64)))
                }
                other => Some((field.flag.into(), json!(other))),
            });
            set.collect::<Map<_, _>>()
        });
        let usable = row["set"]
            .as_object()
            .filter(|set| set.values().all(|value| value.as_i64().is_none_or(|nanos| nanos > 0)));
        assert_eq!(ours.as_ref(), usable, "{row}");
    }
}

#[test]
fn a_switch_with_a_separate_value_is_refused_with_the_right_spelling() {
    for (word, meant) in [("false", false), ("True", true), ("0", false)] {
        let faults = Flags::read(&["--allow-insecure-registry", word]).checked().unwrap_err();
        assert_eq!(
            (faults[0].code, faults[0].help.clone()),
            (Code::InvalidFlag, Some(format!("write --allow-insecure-registry={meant}")))
        );
    }
}

#[test]
fn other_flags_and_words_are_skipped() {
    let flags = Flags::read(&[
        "serve",
        "--zap-log-level",
        "debug",
        "-",
        "---x",
        "-bootc-poll-interval",
        "1500ms",
    ])
    .checked()
    .unwrap();
    let resolved = resolve(None, &flags);
    assert_eq!(resolved.daemon.bootc_poll_interval, Duration::from_millis(1500));
    assert_eq!(
        json!(resolved)["settings"]["daemon.statusPollPeriodSeconds"],
        json!({"value": 1.5, "source": "flag"})
    );
    assert_eq!(resolved.settings[0].source, Source::Default);
}

proptest! {
    #![proptest_config(seeded(2000))]

    #[test]
    fn a_printed_duration_reads_back_the_same(bits in 1..i64::MAX, shift in 0..63) {
        let nanos: i64 = bits >> shift;
        let printed = Value::Duration(Duration::from_nanos(nanos as u64)).to_string();
        prop_assert_eq!(parse_duration(&printed), Some(nanos));
    }
}

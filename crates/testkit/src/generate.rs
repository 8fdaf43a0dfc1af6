//! Seeded generators, so that a failure repeats, and shrinks.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::strategy::ValueTree;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use serde_json::{Value, json};

/// For `#![proptest_config(...)]`.
pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// Values for a test that must send them in one batch.
pub fn samples<S: Strategy>(strategy: S, count: usize) -> Vec<S::Value> {
    let mut runner = TestRunner::new(seeded(0));
    (0..count).map(|_| strategy.new_tree(&mut runner).unwrap().current()).collect()
}

/// Values near the shape of `schema`: often valid, and else wrong in some small way.
pub fn near(schema: &Value) -> BoxedStrategy<Value> {
    let edges = json!([
        null, true, false, 0, 1, -1, 0.0, 1.5, 300.0, 300.0000001, 2147483647, 2147483647.5, 2147483648_u32, 4294967596_u64, 1e19,
        "", "300", "5m", "true", "a.b", "A", "a-", "allow", "warn", "deny", [], [1], {}, {"a": 1},
    ]);
    prop_oneof![7 => fitting(schema), 1 => select(edges.as_array().unwrap().clone())].boxed()
}

fn fitting(schema: &Value) -> BoxedStrategy<Value> {
    if let Some(choices) = schema["enum"].as_array() {
        return select(choices.clone()).boxed();
    }
    let Some(properties) = schema["properties"].as_object() else {
        return match schema["type"][0].as_str() {
            Some("boolean") => any::<bool>().prop_map(Value::from).boxed(),
            Some("string") => "[aab0.-]{1,4}".prop_map(Value::from).boxed(),
            _ => (any::<u32>(), 0..32)
                .prop_map(|(bits, shift)| json!(u32::max(bits >> shift, 1)))
                .boxed(),
        };
    };
    let entries = properties.iter().map(|(key, property)| {
        let key = prop_oneof![5 => Just(None), 18 => Just(Some(key.clone())), 1 => Just(Some(key.to_uppercase()))];
        (key, near(property)).prop_map(|(key, value)| Some((key?, value)))
    });
    entries.collect::<Vec<_>>().prop_map(|entries| entries.into_iter().flatten().collect()).boxed()
}

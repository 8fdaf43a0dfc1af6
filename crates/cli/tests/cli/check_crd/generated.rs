//! Generated schemas, each with values that are near it, beside a real API server.

use bootc_config_testkit::cases::crd_with_fields;
use bootc_config_testkit::generate::samples;
use bootc_config_testkit::{Cluster, Run, eventually};
use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use serde_json::{Value, json};

use super::{ask_server, faults_under};

fn one_of(values: Value) -> BoxedStrategy<Value> {
    select(values.as_array().unwrap().clone()).boxed()
}

/// `base`, with up to `most` of these groups of keywords.
fn with_some(base: Value, groups: Value, most: usize) -> BoxedStrategy<Value> {
    let merge = move |groups: Vec<Value>| {
        let maps = [&base].into_iter().chain(&groups);
        maps.flat_map(|map| map.as_object().unwrap().clone()).collect()
    };
    subsequence(groups.as_array().unwrap().clone(), 0..=most).prop_map(merge).boxed()
}

fn pattern() -> BoxedStrategy<Value> {
    let atoms = r"a é A . \d \D \w \W \s \S \pL \p{Greek} \P{^Lu} \< \x41 \101 \Qa.\E [a-c] [^a] []a] [[a] [a&&b] [\w-.] [+--] [[:alpha:]] [^\W\d] [~~] (a|1) (?P<1>a) (?i:k) a{,2} { } ] a\b a\B";
    let repeat = select(&["", "", "+", "*", "?", "{2}", "{1,}", "{0,2}?"][..]);
    let term = (select(atoms.split(' ').collect::<Vec<_>>()), repeat);
    let terms =
        prop::collection::vec(term.prop_map(|(atom, repeat)| format!("{atom}{repeat}")), 1..3);
    (select(&["", "^", "^", "(?i)^", "(?m)^", r"(?s)\A"][..]), terms, select(&["", "$", r"\z"][..]))
        .prop_map(|(start, terms, end)| json!({"type": "string", "pattern": format!("{start}{}{end}", terms.concat())}))
        .boxed()
}

const FORMATS: &str = "date-time date ipv4 ipv6 cidr uuid byte password k8s-short-name";

fn schema() -> BoxedStrategy<Value> {
    let numbers = json!([
        {"minimum": 2}, {"minimum": 0.5, "exclusiveMinimum": true}, {"maximum": 4}, {"maximum": 4, "exclusiveMaximum": true},
        {"multipleOf": 2}, {"nullable": true}, {"not": {"enum": [3.5, 4.5]}}, {"oneOf": [{"minimum": 3}, {"maximum": 3}]},
    ]);
    let texts = json!([
        {"minLength": 1}, {"maxLength": 2}, {"enum": ["a", "é", "aa"]}, {"default": "a"}, {"nullable": true},
        {"anyOf": [{"maxLength": 1}, {"pattern": "a"}]}, {"allOf": [{"minLength": 1}]},
    ]);
    let formats = FORMATS.split(' ').map(|format| json!({"type": "string", "format": format}));
    let leaf = prop_oneof![
        2 => with_some(json!({"type": "integer"}), numbers.clone(), 3),
        2 => with_some(json!({"type": "number"}), numbers, 3),
        3 => with_some(json!({"type": "string"}), texts, 3),
        6 => pattern(),
        2 => one_of(formats.collect()),
        2 => one_of(json!([
            {"type": "boolean"}, {"type": "boolean", "default": true}, {"x-kubernetes-int-or-string": true},
            {"x-kubernetes-preserve-unknown-fields": true}, {"type": "object", "additionalProperties": true},
            {"type": "array", "x-kubernetes-list-type": "set", "items": {"type": "integer"}},
            {"type": "array", "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["a"],
                "items": {"type": "object", "properties": {"a": {"type": "string", "default": "a"}, "b": {"type": "integer"}}}},
        ])),
    ];
    let nest = |inner: BoxedStrategy<Value>| {
        (inner.clone(), inner).prop_flat_map(|(a, b)| {
            let lists = json!([{"minItems": 1}, {"maxItems": 2}, {"nullable": true}]);
            let maps = json!([{"minProperties": 1}, {"maxProperties": 1}, {"nullable": true}]);
            let objects = json!([
                {"required": ["a"]}, {"minProperties": 2}, {"nullable": true}, {"x-kubernetes-preserve-unknown-fields": true},
                {"oneOf": [{"required": ["a"]}, {"required": ["b"]}]},
            ]);
            prop_oneof![
                1 => with_some(json!({"type": "array", "items": a}), lists, 2),
                1 => with_some(json!({"type": "object", "additionalProperties": a}), maps, 2),
                2 => with_some(json!({"type": "object", "properties": {"a": a, "b": b}}), objects, 2),
            ]
        })
    };
    prop_oneof![leaf.clone(), leaf.prop_recursive(2, 6, 2, nest)].boxed()
}

fn value(schema: &Value) -> BoxedStrategy<Value> {
    let below = |key: &str| match schema["properties"].get(key) {
        Some(schema) => value(schema),
        None => schema.get("additionalProperties").map_or(one_of(json!([1, null])), value),
    };
    let any = || one_of(json!([null, null, true, 1, 1.5, "a", {}, {"a": 1}]));
    let fitting = match schema["type"].as_str() {
        Some("integer" | "number") => one_of(json!([-1, 0, 1, 2, 3, 4, 5, 0.25, 0.75, 2.5, 3.5])),
        Some("boolean") => Just(json!(false)).boxed(),
        Some("string") if schema.get("format").is_some() => one_of(json!([
            "",
            "a",
            "2030-01-31",
            "2030-02-30",
            "2030-01-31T12:00:00Z",
            "2030-01-31t12:00:00.5+99:00",
            "2030-01-31T23:59:60Z",
            "2030-01-31T12:00:00",
            "192.0.2.1",
            "192.0.02.1",
            "192.0.2.256",
            "::1",
            "::ffff:192.0.2.1",
            "192.0.2.0/24",
            "192.0.2.0/33",
            "::/128",
            "00000000-0000-4000-8000-00000000000A",
            "0000000000004000800000000000000a",
            "aGVsbG8=",
            "aGVsbG8",
            "a-",
        ])),
        Some("string") => {
            let characters =
                "aaaAk\u{212a}é1\u{663}λ_ \u{a0}\u{b}\n.<[]{}&~,-".chars().collect::<Vec<_>>();
            let text = prop::collection::vec(select(characters), 0..3);
            text.prop_map(|text| json!(String::from_iter(text))).boxed()
        }
        Some("array") => {
            prop::collection::vec(value(&schema["items"]), 0..4).prop_map(Value::from).boxed()
        }
        Some("object") => {
            let entry =
                |key: &'static str, odds| prop::option::weighted(odds, (Just(key), below(key)));
            let entries = [entry("a", 0.7), entry("b", 0.5), entry("c", 0.1)];
            entries.prop_map(|entries| entries.into_iter().flatten().collect()).boxed()
        }
        _ => any(),
    };
    prop_oneof![7 => fitting, 1 => any()].boxed()
}

#[test]
fn generated_crds_and_objects_get_the_servers_verdict() {
    const FIELDS: usize = 100;
    const VALUES: usize = 12;
    let cluster = Cluster::bare();
    let with_values = schema()
        .prop_flat_map(|schema| (prop::collection::vec(value(&schema), VALUES), Just(schema)));
    let (mut differences, mut accepted) = (Vec::new(), 0);
    let cases = samples(with_values, 4 * FIELDS);
    for (round, fields) in cases.chunks(FIELDS).enumerate() {
        // Each value meets one field, and a name of its own shows when this CRD is the one served.
        let name = |index: usize| format!("round{round}field{index}");
        let crd = crd_with_fields(fields.iter().enumerate().map(|(index, (_, schema))| {
            (name(index), json!({"type": "object", "properties": {"it": schema}}))
        }));
        let file = cluster.file("crd.json", crd.to_string());
        cluster.kubectl("apply --server-side -f").arg(&file).ok();
        cluster.await_crd();
        let first = || json!({"daemon": {name(0): null}});
        eventually("this CRD is served", || ask_server(&cluster, first()).0 == 201);

        for turn in 0..VALUES {
            let entry = |index: usize| (name(index), json!({"it": fields[index].0[turn]}));
            let ours =
                faults_under(&crd, json!({"daemon": (0..FIELDS).map(entry).collect::<Value>()}));
            for (index, (values, schema)) in fields.iter().enumerate() {
                let daemon = Value::from_iter([entry(index)]);
                let (status, _) = ask_server(&cluster, json!({"daemon": daemon}));
                let is_blamed = ours.iter().any(|it| it.contains(&format!(".{}.", name(index))));
                accepted += usize::from(status == 201);
                if is_blamed == (status == 201) {
                    differences.push(format!("{status} for {} under {schema}", values[turn]));
                }
            }
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
    let all = cases.len() * VALUES;
    assert!((all / 4..all * 3 / 4).contains(&accepted), "{accepted} of {all} were accepted");
}

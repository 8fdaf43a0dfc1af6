//! Seeded layouts of a repository, each with one value planted in it.

use bootc_config_testkit::generate::seeded;
use bootc_config_testkit::{Run, yaml_documents};
use proptest::prelude::*;
use proptest::sample::select;
use serde_json::{Value, json};

use super::found;
use crate::{HEAD, cli, tree, with_period};

fn indented(text: &str, depth: usize) -> String {
    text.lines().map(|line| format!("{}{line}\n", " ".repeat(depth))).collect()
}

/// A patch that writes `value`, and the `target` that it needs.
fn patch(value: &'static str) -> impl Strategy<Value = (String, &'static str)> {
    let targets = &[
        "{kind: BootcOperatorConfig}",
        "{group: node.bootc.dev}",
        "{kind: '.*Config'}",
        "{name: cluster}",
        "{kind: Bootc.+, version: v1alpha1}",
    ];
    let texts = vec![
        with_period(value),
        format!("---\n{}", with_period(value)),
        format!("- op: replace\n  path: /spec/daemon/statusPollPeriodSeconds\n  value: {value}\n"),
        format!(
            "- op: add\n  path: /spec/daemon\n  value:\n    statusPollPeriodSeconds: {value}\n"
        ),
    ];
    (select(texts), select(targets))
}

/// The name and text of the file that holds `value`, and any kustomization that lists it.
fn holder(value: &'static str) -> impl Strategy<Value = (&'static str, String, String)> {
    let resource =
        (select(&["a.yaml", "a.YML", "deep/er/a.yaml", "a.txt", ".hidden/a.yaml"]), 0..2).prop_map(
            move |(name, form)| {
                let list = format!(
                    "apiVersion: v1\nkind: List\nitems:\n-\n{}",
                    indented(&with_period(value), 2)
                );
                (
                    name,
                    if form == 0 { with_period(value) } else { list },
                    format!("resources: [{name}]"),
                )
            },
        );
    let file = (select(&["p.yaml", "p.patch", "patches/p"]), patch(value)).prop_map(
        |(name, (text, target))| {
            (name, text, format!("patches: [{{path: {name}, target: {target}}}]"))
        },
    );
    let heads = &[
        ("kustomization.yaml", ""),
        ("flux.yaml", "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nspec:\n"),
        (
            "argo.yaml",
            "apiVersion: argoproj.io/v1alpha1\nkind: Application\nspec:\n source:\n  kustomize:\n",
        ),
    ];
    let inline =
        (select(heads), patch(value), 0..4).prop_map(|((name, head), (text, target), style)| {
            let string = match style {
                0 => format!("|\n{}", indented(&text, 8)),
                1 => format!("|- # note\n{}", indented(&text, 10)),
                2 => format!("{}\n", json!(text)),
                _ => format!("!!str &patch |\n{}", indented(&text, 8)),
            };
            (
                name,
                format!("{head}    patches:\n    - target: {target}\n      patch: {string}"),
                String::new(),
            )
        });
    prop_oneof![resource, file, inline]
}

/// What stands before it in the same file.
const NEIGHBOURS: &[&str] = &[
    "",
    "# {{ a comment }}\n",
    "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n---\n",
    "apiVersion: v1\nkind: ConfigMap\ndata:\n  a: |\n    {{ range . }}\n  b: see {{ .c }}\n---\n",
    "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n...\n",
    "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n--\n",
    "<<<<<<< HEAD\napiVersion: v1\nkind: ConfigMap\n=======\n",
    "{{- if .Values.enabled }}\n",
];

fn layout() -> impl Strategy<Value = (&'static str, Vec<(String, String)>)> {
    let values = select(&[
        "0",
        "5m",
        "'300'",
        "1.5",
        "2147483648",
        "",
        "${POLL}",
        "${POLL:=5m}",
        "{{ .Values.poll }}",
    ]);
    (values.prop_flat_map(holder), select(NEIGHBOURS), select(&["", "apps/bootc/"]), any::<bool>())
        .prop_map(|((name, text, listing), neighbour, folder, is_crlf)| {
            // kustomize refuses a kustomization with a neighbour, so that cannot pass unseen.
            let text =
                format!("{}{text}", if name == "kustomization.yaml" { "" } else { neighbour });
            let mut files = vec![(
                format!("{folder}{name}"),
                if is_crlf { text.replace('\n', "\r\n") } else { text },
            )];
            files.extend(
                (!listing.is_empty()).then(|| (format!("{folder}kustomization.yaml"), listing)),
            );
            (name, files)
        })
}

/// A List in which a ConfigMap and a configuration may share values through anchors.
fn sharing() -> impl Strategy<Value = String> {
    let entries = select(&[
        "statusPollPeriodSeconds: 5m",
        "statusPollPeriodSecond: '60'",
        "'status_poll_period_seconds': 1h",
    ]);
    (entries, 0..7, any::<bool>()).prop_map(|(entry, form, is_ours_first)| {
        let (key, value) = entry.split_once(": ").unwrap();
        let (first, second) = match form {
            0 => (format!("{{daemon: &a {{{entry}}}}}"), "{daemon: *a}".into()),
            1 => (format!("&a {{deamon: {{{entry}}}}}"), "*a".into()),
            2 => (
                format!("\n    daemon: &a\n      # note\n      {entry}"),
                "{daemon: {<<: *a}}".into(),
            ),
            3 => (
                format!("{{daemon: {{{key}: &a {value}}}}}"),
                format!("{{daemon: {{{key}: *a }}}}"),
            ),
            4 => (format!("{{daemon: {{&a {entry}}}}}"), format!("{{daemon: {{*a : {value}}}}}")),
            5 => (format!("&unused {{daemon: {{{entry}}}}}"), format!("{{deamon: {{{entry}}}}}")),
            _ => (
                format!("{{controller: &a {{}}, daemon: {{{entry}}}}}"),
                format!("{{controller: *a, daemon: {{{entry}}}}}"),
            ),
        };
        let ours = |spec: &str| format!("-\n{}  spec: {spec}\n", indented(HEAD, 2));
        let other =
            |spec: &str| format!("- apiVersion: example.com/v1\n  kind: Other\n  spec: {spec}\n");
        let items = if is_ours_first {
            ours(&first) + &other(&second)
        } else {
            other(&first) + &ours(&second)
        };
        format!("apiVersion: v1\nkind: List\nitems:\n{items}")
    })
}

fn others(text: &str) -> Vec<Value> {
    let items = yaml_documents(text)[0]["items"].as_array().unwrap().clone();
    items.into_iter().filter(|item| item["kind"] == "Other").collect()
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn a_bad_value_in_any_layout_is_reported_or_warned_of((name, files) in layout()) {
        let found = found(&files.iter().map(|(name, text)| (&**name, &**text)).collect::<Vec<_>>(), ".");
        prop_assert!(found.iter().any(|it| it.contains(&format!("{name}:"))), "{:?}", found);
    }
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn a_fix_changes_no_other_object_and_a_second_fix_nothing(before in sharing()) {
        let folder = tree([("a.yaml", &before)]);
        let fix = || {
            let code = cli("check . --fix").current_dir(&folder).run().code;
            (std::fs::read_to_string(folder.path().join("a.yaml")).unwrap(), code)
        };
        let (after, code) = fix();
        prop_assert_eq!(others(&after), others(&before));
        prop_assert_eq!(others(&after).len(), 1);
        // What is not shared must still be mended.
        if before.contains("&unused") || before.contains("controller: *a") {
            prop_assert_eq!(code, 0, "{}", after);
        }
        prop_assert_eq!(fix(), (after, code));
    }
}

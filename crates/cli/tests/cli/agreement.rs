//! One rule set gives one verdict, in every form that it ships in.

use std::collections::BTreeSet;

use bootc_config::internal::schema::resource_schema;
use bootc_config_host::cluster_with;
use bootc_config_testkit::generate::{near, samples};
use bootc_config_testkit::{POLICY, Run, Scripted, cases, config, create, respond, tool};
use serde_json::{Value, json};

use crate::cli;

/// What one function of the built JavaScript package returns for each text.
fn in_node(function: &str, texts: &[String]) -> Vec<Value> {
    let script = format!(
        "import {{ readFileSync }} from 'node:fs'; import {{ {function} }} from './pkg/node.js';
         console.log(JSON.stringify(JSON.parse(readFileSync(0, 'utf8')).map((text) => {function}(text))));"
    );
    let results = tool("node")
        .args(["--input-type=module", "-e", &script])
        .feed(json!(texts).to_string())
        .exits(0)
        .json();
    assert_eq!(results.as_array().unwrap().len(), texts.len());
    serde_json::from_value(results).unwrap()
}

#[test]
fn the_package_returns_what_the_command_line_prints_for_every_text_row() {
    let mut texts: Vec<_> = cases::all().into_iter().filter_map(|case| case.text).collect();
    for row in ["limits.jsonl", "missed.jsonl"].into_iter().flat_map(cases::rows::<Value>) {
        let files = row["files"].as_object().unwrap().values().filter_map(Value::as_str);
        texts.push(
            files.filter(|text| text.contains("apiVersion: ")).collect::<Vec<_>>().join("---\n"),
        );
    }
    for ((text, checked), resolved) in
        texts.iter().zip(in_node("check", &texts)).zip(in_node("resolve", &texts))
    {
        assert_eq!(
            cli("check - -o json").feed(text).exits(i32::from(checked["valid"] == false)).json(),
            checked,
            "{text}"
        );
        assert_eq!(cli("resolve -o json --file -").feed(text).json(), resolved, "{text}");
    }
}

fn errors(result: &Value) -> BTreeSet<String> {
    let errors = result["diagnostics"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|found| found["severity"] == "error");
    errors
        .map(|error| {
            format!("[{}] {}: ", error["code"].as_str().unwrap(), error["path"].as_str().unwrap())
        })
        .collect()
}

#[test]
fn the_policy_the_loader_check_and_the_package_agree_on_generated_specs() {
    let specs = samples(near(&resource_schema()["properties"]["spec"]), 400);
    let objects: Vec<_> = specs.into_iter().map(|spec| config("cluster", spec)).collect();
    let texts: Vec<_> = objects.iter().map(Value::to_string).collect();
    let mut valid = 0;
    std::thread::scope(|scope| {
        let server = Scripted::start(scope, |request, out| {
            let list = json!({"apiVersion": "node.bootc.dev/v1alpha1", "kind": "BootcOperatorConfigList", "items": [objects[request.number]]});
            respond(out, 200, &list.to_string())
        });
        for ((object, text), in_javascript) in
            objects.iter().zip(&texts).zip(in_node("check", &texts))
        {
            let checked = cli("check - -o json").feed(text).json();
            assert_eq!(checked, in_javascript, "{text}");

            let request = create("cluster", object["spec"].clone());
            let verdict = POLICY
                .validate(request.to_string().as_bytes(), b"{}", cluster_with(&["cluster"]))
                .unwrap();
            let (denial, mut expected) = (verdict.message.unwrap_or_default(), errors(&checked));
            assert_eq!(
                (verdict.accepted, denial.matches("] spec").count()),
                (expected.is_empty(), expected.len()),
                "{text}"
            );
            assert!(expected.iter().all(|fault| denial.contains(fault)), "{text}");

            // The one difference: to the loader, an unknown field is a warning.
            expected.retain(|fault| !fault.starts_with("[unknown-field]"));
            let loaded = cli("resolve -o json --kubeconfig")
                .arg(server.kubeconfig())
                .run()
                .exits(i32::from(!expected.is_empty()))
                .json();
            assert_eq!(errors(&loaded), expected, "{text}");
            if verdict.accepted {
                valid += 1;
                for (name, setting) in loaded["settings"].as_object().unwrap() {
                    assert_eq!(
                        checked["configs"][0]["spec"]
                            .pointer(&format!("/{}", name.replace('.', "/"))),
                        Some(&setting["value"]),
                        "{text}"
                    );
                }
            }
        }
    });
    assert!((80..320).contains(&valid), "{valid} were valid");
}

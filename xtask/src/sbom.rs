//! A CycloneDX list of the crates that the shipped programs are built from.

use std::collections::BTreeMap;
use std::process::Command;

use anyhow::{Context, Result};
use serde_json::{Value, json};

use crate::support::{VERSION, output};

const WASM: &[&str] = &["--target", "wasm32-unknown-unknown"];
const SHIPPED: [(&str, &[&str]); 3] =
    [("bootc-config-policy", WASM), ("bootc-config-js", WASM), ("bootc-config-cli", &[])];

pub fn generate() -> Result<Value> {
    let mut components = BTreeMap::new();
    let mut dependencies = Vec::new();
    // One query each, since features, and so dependencies, differ between them.
    for (package, target) in SHIPPED {
        let options = [
            "tree",
            "--locked",
            "--edges",
            "normal",
            "--prefix",
            "none",
            "--format",
            "{l}|{p}",
            "--package",
            package,
        ];
        let mut used = Vec::new();
        for line in output(Command::new("cargo").args(options).args(target))?.lines() {
            let (licence, name, version) =
                parse(line).with_context(|| format!("cannot read cargo's line {line:?}"))?;
            let purl = format!("pkg:cargo/{name}@{version}");
            let licenses = json!([{"expression": licence.replace('/', " OR ")}]);
            let component = json!({"type": "library", "bom-ref": purl, "name": name, "version": version, "purl": purl, "licenses": licenses});
            components.insert(purl.clone(), component);
            if !used.contains(&purl) {
                used.push(purl);
            }
        }
        let (own, used) = used.split_first().context("cargo printed no tree")?;
        dependencies.push(json!({"ref": own, "dependsOn": used}));
    }
    Ok(json!({
        "bomFormat": "CycloneDX",
        "specVersion": "1.5",
        "version": 1,
        "metadata": {"component": {"type": "application", "name": "bootc-config", "version": VERSION}},
        "components": components.values().collect::<Vec<_>>(),
        "dependencies": dependencies,
    }))
}

fn parse(line: &str) -> Option<(&str, &str, &str)> {
    let (licence, package) = line.split_once('|')?;
    let mut words = package.split(' ');
    Some((licence, words.next()?, words.next()?.strip_prefix('v')?))
}

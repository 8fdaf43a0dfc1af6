//! The tables in `tests/cases`, and seeded generators for more.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use fastrand::Rng;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::{root, yaml_documents};

/// A row of `objects.jsonl` or `manifests.jsonl`; `tests/cases/README.md` explains the columns.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
#[allow(missing_docs)]
pub struct Case {
    pub name: String,
    pub about: String,
    pub expect: String,
    #[serde(alias = "body")]
    pub text: Option<String>,
    pub fields: Vec<String>,
    pub code: Option<String>,
    base64: String,
    spec: Option<Value>,
    specs: Option<Vec<Value>>,
}

impl Case {
    /// The input.
    pub fn bytes(&self) -> Vec<u8> {
        self.text
            .clone()
            .map_or_else(|| BASE64_STANDARD.decode(&self.base64).unwrap(), String::into_bytes)
    }

    /// The specs after defaults, if the row gives them. A field that is newer than the row has
    /// its default.
    pub fn specs(&self) -> Option<Vec<Value>> {
        let example = std::fs::read_to_string(root().join("deploy/operator-config.yaml")).unwrap();
        let defaults = yaml_documents(&example)[0]["spec"].clone();
        let complete = |spec: Value| {
            let mut all = defaults.clone();
            for (section, fields) in spec.as_object().unwrap() {
                all[section].as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
            }
            all
        };
        let specs = self.specs.clone().or_else(|| Some(vec![self.spec.clone()?]))?;
        Some(specs.into_iter().map(complete).collect())
    }
}

/// The text of a file in `tests/cases`.
pub fn file(name: &str) -> String {
    std::fs::read_to_string(root().join("tests/cases").join(name)).unwrap()
}

/// The rows of a table.
pub fn rows<T: DeserializeOwned>(name: &str) -> Vec<T> {
    let rows: Vec<_> = file(name).lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(!rows.is_empty(), "{name} is empty");
    rows
}

/// The rows of both tables.
pub fn all() -> Vec<Case> {
    ["objects.jsonl", "manifests.jsonl"].into_iter().flat_map(rows).collect()
}

/// The rows that bind the policy and the CRD too.
pub fn about_spec() -> Vec<Case> {
    all().into_iter().filter(|case| case.about == "spec").collect()
}

/// A value that is near the shape of `schema`: often valid, and else wrong in some small way.
pub fn near(schema: &Value, rng: &mut Rng) -> Value {
    let edges = json!([
        null, true, false, 0, 1, -1, 0.0, 1.5, 300.0, 300.0000001, 2147483647, 2147483647.5, 2147483648_u32, 4294967596_u64, 1e19,
        "", "300", "5m", "true", "a.b", "A", "a-", "allow", "warn", "deny", [], [1], {}, {"a": 1},
    ]);
    if rng.u8(..8) == 0 {
        return rng.choice(edges.as_array().unwrap()).unwrap().clone();
    }
    if let Some(choices) = schema["enum"].as_array() {
        return rng.choice(choices).unwrap().clone();
    }
    let Some(properties) = schema["properties"].as_object() else {
        return match schema["type"][0].as_str() {
            Some("boolean") => json!(rng.bool()),
            Some("string") => json!(
                (0..rng.usize(1..5))
                    .map(|_| rng.choice(["a", "a", "b", "0", "-", "."]).unwrap())
                    .collect::<String>()
            ),
            _ => json!((rng.u32(..) >> rng.u32(..32)).max(1)),
        };
    };
    let mut object = json!({});
    for (key, property) in properties {
        match rng.u8(..24) {
            0 => object[key.to_uppercase()] = near(property, rng),
            1..6 => {}
            _ => object[key] = near(property, rng),
        }
    }
    object
}

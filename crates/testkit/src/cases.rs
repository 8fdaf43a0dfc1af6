//! The tables in `tests/cases`.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::root;

const RECORDED_FIELDS: [&str; 3] = [
    "/controller/allowInsecureRegistry",
    "/controller/tagResolutionPeriodSeconds",
    "/daemon/statusPollPeriodSeconds",
];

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

    /// Asserts the specs after defaults, if the row gives them. It can speak only of the fields
    /// that existed when it was recorded.
    #[track_caller]
    pub fn assert_specs(&self, found: &[Value]) {
        let Some(recorded) = self.specs.clone().or_else(|| Some(vec![self.spec.clone()?])) else {
            return;
        };
        assert_eq!(found.len(), recorded.len(), "{}", self.name);
        for (found, recorded) in found.iter().zip(&recorded) {
            for path in RECORDED_FIELDS {
                assert_eq!(
                    found.pointer(path),
                    Some(recorded.pointer(path).unwrap()),
                    "{}: {path}",
                    self.name
                );
            }
        }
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

/// A row of `schemas.jsonl`.
#[derive(Debug, Deserialize)]
pub struct SchemaCase {
    /// The schema of one field.
    pub schema: Value,
    accept: Vec<Value>,
    reject: Vec<Value>,
}

impl SchemaCase {
    /// Each value, and whether it is accepted.
    pub fn values(&self) -> impl Iterator<Item = (&Value, bool)> {
        let accepted = self.accept.iter().map(|value| (value, true));
        accepted.chain(self.reject.iter().map(|value| (value, false)))
    }
}

/// Where a CRD describes `spec.daemon`.
pub const DAEMON_SCHEMA: &str =
    "/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/daemon";

/// bootc-operator's CRD, with these schemas among the fields of `spec.daemon`.
pub fn crd_with_fields(fields: impl IntoIterator<Item = (String, Value)>) -> Value {
    let mut crd: Value = serde_json::from_str(&file("upstream-crd.json")).unwrap();
    crd.pointer_mut(DAEMON_SCHEMA).unwrap()["properties"].as_object_mut().unwrap().extend(fields);
    crd
}

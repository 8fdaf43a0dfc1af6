//! An installed CRD, as the schema for whatever we do not declare.

use std::sync::Arc;

use jsonschema::error::ValidationErrorKind as Kind;
use jsonschema::{PatternOptions, ValidationError, Validator};
use serde_json::{Value as Json, json};

use super::openapi;
use super::suggest::rename;
use crate::document::Node;
use crate::model::{COMPONENTS, FIELDS};
use crate::report::{Code, Diagnostic, Findings, MAX_DIAGNOSTICS, escape, join, quote};
use crate::syntax::identity::{CRD_NAME, VERSION};
use crate::syntax::spelling::{among, certainly};

/// The CRD of our resource, in any version of bootc-operator.
#[derive(Clone, Debug)]
pub struct Crd {
    /// Its `openAPIV3Schema`.
    schema: Json,
    validator: Arc<Validator>,
}

impl PartialEq for Crd {
    fn eq(&self, other: &Self) -> bool {
        self.schema == other.schema
    }
}

impl Crd {
    pub(crate) fn is_ours(object: &Node<'_>) -> bool {
        object.text_at("kind") == Some("CustomResourceDefinition")
            && object.name() == Some(CRD_NAME)
    }

    /// Reads a CustomResourceDefinition.
    pub fn new(crd: &Json) -> Result<Self, Diagnostic> {
        let unusable = |cause: &str| {
            Diagnostic::error(
                Code::InvalidValue,
                format!("the CRD cannot be used: {}", escape(cause, 200)),
            )
            .path("spec.versions")
            .help(format!("take it from the cluster: kubectl get crd {CRD_NAME} -o yaml"))
        };
        let mut versions = crd["spec"]["versions"].as_array().into_iter().flatten();
        let schema = versions
            .find(|version| version["name"] == VERSION)
            .and_then(|version| version.pointer("/schema/openAPIV3Schema"));
        let schema = schema
            .filter(|schema| schema.is_object())
            .ok_or_else(|| unusable(&format!("it has no schema for {VERSION}")))?;

        let mut undeclared = openapi::to_json_schema(schema);
        // Our own rules judge these, and the keys of the maps that hold them.
        let fields = FIELDS.iter().map(|field| field.path());
        for path in fields.chain(["apiVersion", "kind", "metadata"].map(String::from)) {
            undeclared
                .pointer_mut(&pointer(&path))
                .into_iter()
                .for_each(|schema| *schema = json!({}));
        }
        for path in
            ["", "spec"].into_iter().chain(COMPONENTS.iter().map(|component| component.path))
        {
            if let Some(Json::Object(schema)) = undeclared.pointer_mut(&pointer(path)) {
                schema.retain(|keyword, value| {
                    keyword != "type"
                        && (&**keyword, &*value) != ("additionalProperties", &json!(false))
                });
            }
        }
        undeclared.as_object_mut().and_then(|schema| schema.remove("required"));
        // Like Go's, this engine takes linear time.
        let options = jsonschema::draft4::options().with_pattern_options(PatternOptions::regex());
        let validator = options.build(&undeclared).map_err(|error| unusable(&error.to_string()))?;
        Ok(Self { schema: schema.clone(), validator: validator.into() })
    }

    /// The keys that it declares in the map at `path`.
    pub(crate) fn keys(&self, path: &str) -> Vec<&str> {
        let schema =
            self.schema.pointer(&pointer(path)).and_then(|schema| schema["properties"].as_object());
        schema.into_iter().flat_map(|properties| properties.keys().map(String::as_str)).collect()
    }

    /// Whether the API server keeps the value at `keys`.
    pub(crate) fn knows<'k>(&self, keys: impl IntoIterator<Item = &'k str>) -> bool {
        let mut schema = &self.schema;
        for key in keys {
            schema = match (schema["properties"].get(key), &schema["additionalProperties"]) {
                (Some(next), _) | (None, next @ Json::Object(_)) => next,
                (None, any) => {
                    return *any == true || schema["x-kubernetes-preserve-unknown-fields"] == true;
                }
            };
        }
        true
    }

    /// Whether this is the design that we implement, in which a flag beats the resource. The other
    /// designs have no defaults.
    pub fn is_implemented(&self) -> bool {
        let has_default =
            |path: String| self.schema.pointer(&format!("{}/default", pointer(&path))).is_some();
        let has_no_more = COMPONENTS
            .iter()
            .all(|component| self.keys(component.path).len() == component.keys.len());
        FIELDS.iter().all(|field| has_default(field.path())) && has_no_more
    }

    /// Whether it has CEL rules, which we do not run.
    pub(crate) fn has_cel(&self) -> bool {
        self.schema.to_string().contains("\"x-kubernetes-validations\":")
    }

    /// Checks the values that we do not declare. A patch need not state what is required.
    pub(crate) fn check(&self, object: &Node<'_>, is_patch: bool, findings: &mut Findings) {
        let mut json = object.to_json();
        openapi::prune_nulls(&mut json);
        for error in self.validator.iter_errors(&json) {
            if findings.is_full() {
                break;
            }
            if !(is_patch && matches!(error.kind(), Kind::Required { .. })) {
                self.report(&error, object, findings);
            }
        }
    }

    fn report(&self, error: &ValidationError<'_>, object: &Node<'_>, findings: &mut Findings) {
        let (mut node, mut schema, mut path) = (object, &self.schema, String::new());
        for step in error.instance_path().segments().map(|step| step.to_string()) {
            if let Some((index, item)) =
                step.parse().ok().and_then(|index: usize| Some((index, node.list()?.get(index)?)))
            {
                (node, schema, path) = (item, &schema["items"], format!("{path}[{index}]"));
            } else if let Some(value) = node.get(&step) {
                (node, path) = (value, join(&path, &step));
                schema = schema["properties"].get(&step).unwrap_or(&schema["additionalProperties"]);
            }
        }
        let Kind::AdditionalProperties { unexpected } = error.kind() else {
            let fault = describe(error, node, schema);
            let path = match error.kind() {
                Kind::Required { property } => join(&path, property.as_str().unwrap_or_default()),
                _ => path,
            };
            return findings.push(fault.path(path));
        };
        let known: Vec<_> =
            schema["properties"].as_object().into_iter().flatten().map(|(key, _)| &**key).collect();
        for entry in unexpected.iter().take(MAX_DIAGNOSTICS).filter_map(|key| node.entry(key)) {
            findings.push(
                entry
                    .unknown(&path)
                    .help(among(&entry.key, &known))
                    .replace(rename(entry, node, &known), true),
            );
        }
    }
}

fn pointer(path: &str) -> String {
    path.split('.').filter(|key| !key.is_empty()).map(|key| format!("/properties/{key}")).collect()
}

fn describe(error: &ValidationError<'_>, node: &Node<'_>, schema: &Json) -> Diagnostic {
    let breaks = |code, what: &str, help: String| {
        Diagnostic::error(code, format!("{} {what}", node.describe()))
            .help(escape(&help, 300))
            .at(node.span)
    };
    let bound = |side: &str, limit: &dyn std::fmt::Display, unit: &str| {
        let code = if node.text().is_some() { Code::InvalidValue } else { Code::OutOfRange };
        breaks(code, "is outside the CRD's bounds", format!("write {side} {limit}{unit}"))
    };
    match error.kind() {
        Kind::Type { .. } => {
            let (expected, help) = match schema["type"].as_str() {
                Some("array") => ("a list", "write a list, such as [a, b]"),
                Some("object") => ("an object", "write key: value pairs"),
                Some("boolean") => ("true or false", "write true or false, without quotes"),
                Some("integer") => ("a whole number", "write a whole number, without quotes"),
                Some("number") => ("a number", "write a number, without quotes"),
                _ => ("a string", "put it in quotes"),
            };
            node.wrong_type(expected).help(help)
        }
        Kind::Required { .. } => {
            Diagnostic::error(Code::Required, "required by the CRD").help("state it").at(node.span)
        }
        Kind::Minimum { limit } => bound("at least", limit, ""),
        Kind::Maximum { limit } => bound("at most", limit, ""),
        Kind::ExclusiveMinimum { limit } => bound("more than", limit, ""),
        Kind::ExclusiveMaximum { limit } => bound("less than", limit, ""),
        Kind::MinLength { limit } => bound("at least", limit, " characters"),
        Kind::MaxLength { limit } => bound("at most", limit, " characters"),
        Kind::MinItems { limit } | Kind::MinProperties { limit } => {
            bound("at least", limit, " entries")
        }
        Kind::MaxItems { limit } | Kind::MaxProperties { limit } => {
            bound("at most", limit, " entries")
        }
        Kind::Pattern { pattern } => breaks(
            Code::InvalidValue,
            "does not match the CRD's pattern",
            format!("write text that matches {pattern}"),
        ),
        Kind::Enum { options } => {
            let choices: Vec<_> =
                options.as_array().into_iter().flatten().filter_map(Json::as_str).collect();
            let meant = node.text().and_then(|text| certainly(text, &choices));
            breaks(
                Code::InvalidValue,
                "is not a choice",
                meant.map_or_else(
                    || format!("write one of {options}"),
                    |meant| format!("write {meant}"),
                ),
            )
        }
        Kind::UniqueItems => {
            let mut seen = std::collections::HashSet::new();
            let again = node
                .list()
                .unwrap_or_default()
                .iter()
                .find(|item| !seen.insert(item.to_json().to_string()))
                .unwrap_or(node);
            Diagnostic::error(
                Code::InvalidValue,
                format!("{} is given twice in a set", again.describe()),
            )
            .help("keep one")
            .at(again.span)
        }
        other => breaks(
            Code::InvalidValue,
            &format!("breaks the CRD's {} rule", quote(other.keyword())),
            "see the field in the CRD".into(),
        ),
    }
}

//! An installed CRD, as the schema for whatever we do not declare.

use std::sync::Arc;

use serde_json::Value as Json;

use super::openapi::{Fault, Schema, weight};
use super::suggest::rename;
use crate::document::json::{self, Keep};
use crate::document::limits::MAX_INPUT_BYTES;
use crate::document::{Data, Node};
use crate::model::{COMPONENTS, FIELDS};
use crate::report::{Code, Diagnostic, Findings, escape};
use crate::syntax::identity::{CRD_NAME, VERSION};
use crate::syntax::spelling::among;

/// The memory that a schema may take, which is enough for 50,000 values.
const MAX_SCHEMA_BYTES: usize = 16 << 20;
const BYTES_PER_VALUE: usize = 320;

/// The CRD of our resource, in any version of bootc-operator.
#[derive(Clone, Debug)]
pub struct Crd {
    schema: Arc<Schema>,
    is_served: bool,
}

impl PartialEq for Crd {
    fn eq(&self, other: &Self) -> bool {
        self.is_served == other.is_served && self.schema.json == other.schema.json
    }
}

impl Crd {
    pub(crate) fn is_ours(object: &Node<'_>) -> bool {
        object.text_at("kind") == Some("CustomResourceDefinition")
            && object.name() == Some(CRD_NAME)
    }

    /// Reads a CustomResourceDefinition.
    pub fn new(crd: &Json) -> Result<Self, Diagnostic> {
        Self::of(&json::read(crd.to_string().as_bytes(), MAX_INPUT_BYTES, &Keep::All)?)
    }

    /// Likewise. It copies nothing but our version's schema, and that only once it is known to fit.
    pub(crate) fn of(crd: &Node<'_>) -> Result<Self, Diagnostic> {
        let unusable = |code, cause: &str| {
            Diagnostic::error(code, format!("the CRD cannot be used: {}", escape(cause, 200)))
                .path("spec.versions")
                .help(format!("take it from the cluster: kubectl get crd {CRD_NAME} -o yaml"))
        };
        let versions = crd.get("spec").map(|spec| spec.list_at("versions")).unwrap_or_default();
        let version = versions.iter().find(|version| version.text_at("name") == Some(VERSION));
        let schema = version.and_then(|version| version.at(&["schema", "openAPIV3Schema"]));
        let schema = schema.filter(|schema| schema.is_map()).ok_or_else(|| {
            unusable(Code::InvalidValue, &format!("it has no schema for {VERSION}"))
        })?;
        if weight(schema, MAX_SCHEMA_BYTES, BYTES_PER_VALUE).is_none() {
            return Err(unusable(Code::TooLarge, "its schema is too large"));
        }
        let schema = Schema::new(schema.to_json());
        let served = version.and_then(|version| version.get("served"));
        Ok(Self {
            schema: schema.map_err(|cause| unusable(Code::InvalidValue, &cause))?.into(),
            is_served: !served.is_some_and(|served| matches!(served.data, Data::Bool(false))),
        })
    }

    /// The keys that it declares in the map at `path`.
    pub(crate) fn keys(&self, path: &str) -> Vec<&str> {
        let schema = self
            .schema
            .json
            .pointer(&pointer(path))
            .and_then(|schema| schema["properties"].as_object());
        schema.into_iter().flat_map(|properties| properties.keys().map(String::as_str)).collect()
    }

    /// Whether the API server keeps the value at `keys`.
    pub(crate) fn knows<'k>(&self, keys: impl IntoIterator<Item = &'k str>) -> bool {
        let mut schema = &self.schema.json;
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
        let has_default = |path: String| {
            self.schema.json.pointer(&format!("{}/default", pointer(&path))).is_some()
        };
        let has_no_more = COMPONENTS
            .iter()
            .all(|component| self.keys(component.path).len() == component.keys.len());
        FIELDS.iter().all(|field| has_default(field.path())) && has_no_more
    }

    /// Whether it has CEL rules, which we do not run.
    pub(crate) fn has_cel(&self) -> bool {
        self.schema.json.to_string().contains("\"x-kubernetes-validations\":")
    }

    /// Checks what our own rules have not: the fields that we do not declare, and what it asks of
    /// ours beyond them. A patch need not state what is required.
    pub(crate) fn check(&self, object: &Node<'_>, is_patch: bool, findings: &mut Findings) {
        if !self.is_served && !is_patch {
            let fault =
                Diagnostic::error(Code::InvalidValue, format!("the CRD does not serve {VERSION}"));
            let help = "use a version that it serves, or the CRD that the cluster has";
            let place = object.get("apiVersion").unwrap_or(object).span;
            findings.push(fault.path("apiVersion").help(help).at(place));
        }
        let refused = refused_paths(object);
        self.schema.check(object, is_patch, &mut |fault| {
            let is_ours =
                |path: &str| FIELDS.iter().any(|field| field.path() == path) || is_our_map(path);
            match fault {
                Fault::Unknown { parent, entry, .. } if is_our_map(parent) => {
                    // Our own rules report the other keys of these maps, and can say where each belongs.
                    let fault = entry.unknown(parent).help("remove it, or upgrade the CRD");
                    if is_ours(&fault.path) && !entry.key.contains('.') {
                        let message = "the CRD lacks this field, so the API server would drop it";
                        findings.push(Diagnostic { message: message.into(), ..fault });
                    }
                }
                Fault::Unknown { parent, entry, map, known } => {
                    let fault = entry.unknown(parent).help(escape(&among(&entry.key, known), 400));
                    // A rename compares each key of the map with each known one.
                    let is_small = known.len() * map.entries().len() <= 256;
                    findings.push(
                        fault.replace(is_small.then(|| rename(entry, map, known)).flatten(), true),
                    );
                }
                Fault::Invalid(fault) if refused.contains(&fault.path) => {}
                Fault::Invalid(fault) => findings.push(fault),
            }
            !findings.is_full()
        });
    }
}

fn is_our_map(path: &str) -> bool {
    ["", "spec"].contains(&path) || COMPONENTS.iter().any(|component| component.path == path)
}

/// The paths in `object` whose value our own rules refuse already.
fn refused_paths(object: &Node<'_>) -> Vec<String> {
    let mut paths = Vec::new();
    let mut add = |path: &str, is_refused: &dyn Fn(Option<&Node<'_>>) -> bool| {
        let keys: Vec<_> = path.split('.').collect();
        paths.extend(is_refused(object.at(&keys)).then(|| path.to_string()));
    };
    for path in ["metadata", "spec"] {
        add(path, &|node| !node.is_some_and(Node::is_map));
    }
    for path in ["apiVersion", "kind", "metadata.name"] {
        add(path, &|node| node.and_then(Node::text).is_none());
    }
    for component in COMPONENTS {
        add(component.path, &|node| node.is_some_and(|node| !node.is_map()));
    }
    for field in FIELDS {
        add(&field.path(), &|node| node.is_some_and(|node| (field.read)(node).is_err()));
    }
    paths
}

fn pointer(path: &str) -> String {
    path.split('.').filter(|key| !key.is_empty()).map(|key| format!("/properties/{key}")).collect()
}

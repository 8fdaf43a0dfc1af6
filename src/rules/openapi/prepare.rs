//! What the API server does before it validates: it prunes unknown fields and nulls, and fills in
//! defaults.

use std::borrow::Cow;
use std::collections::HashSet;

use serde_json::Value as Json;

use super::effort::{Effort, VALUE};
use super::fault::{Fault, Report};
use crate::document::{Data, Entry, Node};
use crate::report::{Span, join};

/// The keys of a resource that need no schema.
const META: [&str; 3] = ["apiVersion", "kind", "metadata"];

pub(super) struct Prepare<'r> {
    pub(super) is_patch: bool,
    pub(super) effort: &'r Effort,
    pub(super) report: Report<'r>,
}

impl Prepare<'_> {
    /// The object as the server would validate it. Each field that it would prune is reported.
    pub(super) fn root<'a>(&mut self, object: &'a Node<'a>, schema: &'a Json) -> Node<'a> {
        self.value(object, schema, "", false)
    }

    /// `is_open` marks an element of a list that preserves unknown fields.
    fn value<'a>(
        &mut self,
        node: &'a Node<'a>,
        schema: &'a Json,
        path: &str,
        is_open: bool,
    ) -> Node<'a> {
        let is_open = is_open || schema["x-kubernetes-preserve-unknown-fields"] == true;
        let data = match &node.data {
            _ if !self.effort.spend(VALUE + path.len()) => Data::Null,
            Data::Null if schema["nullable"] != true && !self.is_patch => {
                return self.default(&schema["default"], schema, node.span);
            }
            Data::Text(text) => Data::Text(Cow::Borrowed(text)),
            Data::List(items) => {
                let item = |(index, item)| {
                    self.value(item, &schema["items"], &format!("{path}[{index}]"), is_open)
                };
                Data::List(items.iter().enumerate().map(item).collect())
            }
            Data::Map(_) => self.map(node, schema, path, is_open),
            scalar => scalar.clone(),
        };
        Node { data, span: node.span }
    }

    fn map<'a>(
        &mut self,
        map: &'a Node<'a>,
        schema: &'a Json,
        path: &str,
        is_open: bool,
    ) -> Data<'a> {
        let is_resource = path.is_empty() || schema["x-kubernetes-embedded-resource"] == true;
        let (mut seen, mut entries) = (HashSet::new(), Vec::new());
        // Of a key that is given twice, the last value counts.
        let mut given: Vec<_> = map.entries().iter().rev().collect();
        given.retain(|entry| self.effort.spend(entry.key.len()) && seen.insert(&*entry.key));
        for entry in given.into_iter().rev() {
            let below = schema_of(schema, &entry.key);
            let is_dropped = below.is_some_and(|below| {
                below.is_object() && below["nullable"] != true && below["default"].is_null()
            });
            let value = match below {
                _ if !self.effort.spend(path.len()) => break,
                _ if entry.value.is_null() && (is_dropped || self.is_patch) => continue,
                _ if is_resource && META.contains(&&*entry.key) => entry.value.clone(),
                Some(below) => self.value(&entry.value, below, &join(path, &entry.key), false),
                None if is_open => entry.value.clone(),
                None => {
                    self.unknown(entry, map, schema, path);
                    continue;
                }
            };
            entries.push(Entry { key: Cow::Borrowed(&entry.key), key_span: entry.key_span, value });
        }
        if !self.is_patch {
            self.fill(&mut entries, &|key| seen.contains(key), schema, map.span);
        }
        Data::Map(entries.into())
    }

    fn unknown<'a>(&mut self, entry: &Entry<'a>, map: &Node<'a>, schema: &Json, path: &str) {
        let properties = schema["properties"].as_object().into_iter().flatten();
        let known: Vec<_> = properties.map(|(key, _)| &**key).collect();
        if self.effort.spend(8 * VALUE * known.len())
            && !(self.report)(Fault::Unknown { entry, map, parent: path, known: &known })
        {
            self.effort.stop();
        }
    }

    /// Adds the default of each property that is not given.
    fn fill<'a>(
        &self,
        entries: &mut Vec<Entry<'a>>,
        is_given: &dyn Fn(&str) -> bool,
        schema: &'a Json,
        span: Span,
    ) {
        for (key, below) in schema["properties"].as_object().into_iter().flatten() {
            if !self.effort.spend(VALUE / 8 + key.len()) {
                break;
            }
            if let Some(default) = below.get("default").filter(|it| !it.is_null() && !is_given(key))
            {
                let value = self.default(default, below, span);
                entries.push(Entry { key: Cow::Borrowed(key), key_span: span, value });
            }
        }
    }

    /// A value from the CRD, with the defaults within it filled in too.
    fn default<'a>(&self, json: &'a Json, schema: &'a Json, span: Span) -> Node<'a> {
        let data = match json {
            _ if !self.effort.spend(VALUE) => Data::Null,
            Json::Null => Data::Null,
            Json::Bool(value) => Data::Bool(*value),
            Json::Number(number) => match number.as_i64() {
                Some(value) => Data::Int { value, octal: false },
                None => number.as_f64().map_or(Data::Null, Data::Float),
            },
            Json::String(text) => Data::Text(Cow::Borrowed(text)),
            Json::Array(items) => Data::List(
                items.iter().map(|item| self.default(item, &schema["items"], span)).collect(),
            ),
            Json::Object(map) => {
                let entry = |(key, value): (&'a String, _)| {
                    let below = schema_of(schema, key).unwrap_or(&Json::Null);
                    let value = self.default(value, below, span);
                    Entry { key: Cow::Borrowed(key), key_span: span, value }
                };
                let mut entries = map.iter().map(entry).collect();
                self.fill(&mut entries, &|key| map.contains_key(key), schema, span);
                Data::Map(entries.into())
            }
        };
        Node { data, span }
    }
}

/// The schema of the value at `key`, if `schema` has a place for it.
pub(super) fn schema_of<'s>(schema: &'s Json, key: &str) -> Option<&'s Json> {
    let others = || schema.get("additionalProperties").filter(|others| **others != false);
    schema["properties"].get(key).or_else(others)
}

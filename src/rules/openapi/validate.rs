//! The keywords of a structural schema, on an object that has been pruned and given its defaults.

use std::collections::HashSet;

use serde_json::Value as Json;

use super::effort::{Effort, VALUE};
use super::fault::{Fault, Report};
use super::format;
use super::pattern::Patterns;
use super::prepare::schema_of;
use crate::document::{Data, Node};
use crate::report::{Code, Diagnostic, escape, join};
use crate::syntax::spelling::certainly;

pub(super) struct Validate<'r> {
    pub(super) is_patch: bool,
    pub(super) effort: &'r Effort,
    pub(super) patterns: &'r Patterns,
    pub(super) report: Report<'r>,
}

/// A value, its schema and its path.
#[derive(Clone, Copy)]
struct Place<'r, 'a> {
    node: &'r Node<'a>,
    schema: &'r Json,
    path: &'r str,
}

impl Validate<'_> {
    pub(super) fn value(&mut self, node: &Node<'_>, schema: &Json, path: &str) {
        let bytes = path.len() + node.text().map_or(0, str::len) + node.entries().len();
        if !schema.is_object() || !self.effort.spend(VALUE / 2 + bytes) {
            return;
        }
        let at = Place { node, schema, path };
        if let Some(fault) = wrong_type(node, schema) {
            return self.fault(fault.path(path));
        }
        self.choice(at);
        match &node.data {
            Data::Null => return,
            Data::Bool(_) => {}
            Data::Int { .. } | Data::Float(_) => self.number(at),
            Data::Text(text) => self.text(at, text),
            Data::List(items) => self.list(at, items),
            Data::Map(_) => self.map(at),
        }
        if !(self.is_patch && node.is_map()) {
            self.alternatives(at);
        }
    }

    fn fault(&mut self, fault: Diagnostic) {
        // What was left unbuilt for want of effort must not pass for a fault.
        if self.effort.spend(VALUE) && !(self.report)(Fault::Invalid(fault)) {
            self.effort.stop();
        }
    }

    fn breaks(&mut self, at: Place<'_, '_>, code: Code, what: &str, help: &str) {
        let fault = Diagnostic::error(code, format!("{} {what}", at.node.describe()));
        self.fault(fault.path(at.path).help(escape(help, 300)).at(at.node.span));
    }

    fn outside(&mut self, at: Place<'_, '_>, help: String) {
        let code = if at.node.text().is_some() { Code::InvalidValue } else { Code::OutOfRange };
        self.breaks(at, code, "is outside the CRD's bounds", &help);
    }

    fn choice(&mut self, at: Place<'_, '_>) {
        let options = list(at.schema, "enum");
        if options.is_empty() || !self.effort.spend_on_copy(at.node) {
            return;
        }
        let value = at.node.to_json();
        let is_value = |option: &Json| match at.node.number() {
            Some(number) => option.as_f64() == Some(number),
            // The server refuses a null even where the choices hold one.
            None => !value.is_null() && *option == value,
        };
        if self.effort.spend(options.len() * 8) && !options.iter().any(is_value) {
            let texts: Vec<_> = options.iter().filter_map(Json::as_str).collect();
            let help = match at.node.text().and_then(|text| certainly(text, &texts)) {
                Some(meant) => format!("write {meant}"),
                None => format!("write one of {}", at.schema["enum"]),
            };
            self.effort.spend(help.len() + options.len() * VALUE);
            self.breaks(at, Code::InvalidValue, "is not a choice", &help);
        }
    }

    fn number(&mut self, at: Place<'_, '_>) {
        let number = at.node.number().unwrap_or_default();
        // The server compares a whole value with the whole part of each bound.
        let as_compared = |limit: f64| if number.fract() == 0.0 { limit.trunc() } else { limit };
        let int32 = |limit: i32| (at.schema["format"] == "int32").then(|| Json::from(limit));
        for (keyword, exclusive, sign, of_type, words) in [
            ("minimum", "exclusiveMinimum", 1.0, int32(i32::MIN), ["at least", "more than"]),
            ("maximum", "exclusiveMaximum", -1.0, int32(i32::MAX), ["at most", "less than"]),
        ] {
            let own = at.schema.get(keyword).map(|limit| (limit, at.schema[exclusive] == true));
            let broken = own.into_iter().chain(of_type.as_ref().map(|limit| (limit, false))).find(
                |(limit, is_exclusive)| {
                    let margin = limit.as_f64().map(|limit| sign * (number - as_compared(limit)));
                    margin.is_some_and(|margin| margin < 0.0 || *is_exclusive && margin == 0.0)
                },
            );
            if let Some((limit, is_exclusive)) = broken {
                self.outside(at, format!("write {} {limit}", words[usize::from(is_exclusive)]));
            }
        }
        if let Some(factor) = at.schema["multipleOf"].as_f64().map(as_compared) {
            let times = number / factor;
            let tolerance = if number.fract() == 0.0 { 0.0 } else { 2e-9 * times.abs() };
            if factor <= 0.0 || (times - times.round()).abs() > tolerance {
                let help = format!("write a multiple of {}", at.schema["multipleOf"]);
                self.breaks(at, Code::InvalidValue, "is not a multiple that the CRD takes", &help);
            }
        }
    }

    /// `keywords` name the least and the most.
    fn size(&mut self, at: Place<'_, '_>, size: usize, keywords: [&str; 2], unit: &str) {
        let [least, most] = keywords.map(|keyword| at.schema[keyword].as_u64());
        let is_partial = self.is_patch && at.node.is_map();
        if let Some(least) = least.filter(|least| (size as u64) < *least && !is_partial) {
            self.outside(at, format!("write at least {least} {unit}"));
        }
        if let Some(most) = most.filter(|most| size as u64 > *most) {
            self.outside(at, format!("write at most {most} {unit}"));
        }
    }

    fn text(&mut self, at: Place<'_, '_>, text: &str) {
        self.size(at, text.chars().count(), ["minLength", "maxLength"], "characters");
        if let Some(pattern) = at.schema["pattern"].as_str()
            && self.patterns.is_match(pattern, text, self.effort) == Some(false)
        {
            let help = format!("write text that matches {pattern}");
            self.breaks(at, Code::InvalidValue, "does not match the CRD's pattern", &help);
        }
        if let Some(example) = at.schema["format"].as_str().and_then(|it| format::broken(it, text))
        {
            let help = format!("write text such as {example}");
            self.breaks(at, Code::InvalidValue, "is not in the CRD's format", &help);
        }
    }

    fn list(&mut self, at: Place<'_, '_>, items: &[Node<'_>]) {
        self.size(at, items.len(), ["minItems", "maxItems"], "entries");
        let (list_type, mut seen) = (&at.schema["x-kubernetes-list-type"], HashSet::new());
        let keys = list(at.schema, "x-kubernetes-list-map-keys");
        for (index, item) in items.iter().enumerate() {
            if !self.effort.spend(at.path.len() + keys.len() * item.entries().len()) {
                break;
            }
            self.value(item, &at.schema["items"], &format!("{}[{index}]", at.path));
            let (parts, what) = match list_type.as_str() {
                Some("set") => (vec![Some(item)], "is given twice in a set"),
                Some("map") if item.is_map() || item.is_null() => {
                    let part = |key: &Json| Some(&item.entry(key.as_str()?)?.value);
                    (keys.iter().map(part).collect(), "has the same keys as an earlier entry")
                }
                _ => continue,
            };
            let text = |part: Option<&Node<'_>>| {
                let part = part.filter(|part| self.effort.spend_on_copy(part));
                part.map(|part| part.to_json().to_string())
            };
            if self.effort.spend(parts.len() * 24)
                && !seen.insert(parts.into_iter().map(text).collect::<Vec<_>>())
            {
                self.breaks(Place { node: item, ..at }, Code::InvalidValue, what, "keep one");
            }
        }
    }

    fn map(&mut self, at: Place<'_, '_>) {
        let entries = at.node.entries();
        self.size(at, entries.len(), ["minProperties", "maxProperties"], "entries");
        let is_resource = at.schema["x-kubernetes-embedded-resource"] == true;
        let implied = ["apiVersion", "kind"].into_iter().filter(|_| is_resource);
        for key in list(at.schema, "required").iter().filter_map(Json::as_str).chain(implied) {
            if self.is_patch || !self.effort.spend(8 + entries.len()) {
                break;
            }
            if at.node.entry(key).is_none() {
                let fault = Diagnostic::error(Code::Required, "required by the CRD");
                self.fault(fault.path(join(at.path, key)).help("state it").at(at.node.span));
            }
        }
        for entry in entries {
            if self.effort.spend(entry.key.len())
                && let Some(below) = schema_of(at.schema, &entry.key)
            {
                self.value(&entry.value, below, &join(at.path, &entry.key));
            }
        }
    }

    fn alternatives(&mut self, at: Place<'_, '_>) {
        for schema in list(at.schema, "allOf") {
            self.value(at.node, schema, at.path);
        }
        let not = at.schema.get("not").map(std::slice::from_ref).unwrap_or_default();
        for (keyword, schemas, wanted) in [
            ("anyOf", list(at.schema, "anyOf"), 1..usize::MAX),
            ("oneOf", list(at.schema, "oneOf"), 1..2),
            ("not", not, 0..1),
        ] {
            let fitting = schemas.iter().filter(|schema| self.fits(at, schema)).count();
            if !schemas.is_empty() && !wanted.contains(&fitting) {
                let what = format!("breaks the CRD's \"{keyword}\" rule");
                self.breaks(at, Code::InvalidValue, &what, "see the field in the CRD");
            }
        }
    }

    fn fits(&self, at: Place<'_, '_>, schema: &Json) -> bool {
        let mut fits = true;
        let report: Report<'_> = &mut |_| {
            fits = false;
            true
        };
        let (effort, patterns) = (self.effort, self.patterns);
        Validate { is_patch: false, effort, patterns, report }.value(at.node, schema, at.path);
        fits
    }
}

fn list<'s>(schema: &'s Json, keyword: &str) -> &'s [Json] {
    schema[keyword].as_array().map_or(&[], Vec::as_slice)
}

fn wrong_type(node: &Node<'_>, schema: &Json) -> Option<Diagnostic> {
    let is_whole = match node.data {
        Data::Float(number) => number.fract() == 0.0 && number.abs() < i64::MAX as f64,
        _ => node.number().is_some(),
    };
    let (fits, expected, help) = match schema["type"].as_str() {
        _ if node.is_null() && schema["nullable"] == true => return None,
        _ if schema["x-kubernetes-int-or-string"] == true => {
            (is_whole || node.text().is_some(), "a whole number or a string", "put it in quotes")
        }
        Some("array") => (node.list().is_some(), "a list", "write a list, such as [a, b]"),
        Some("object") => (node.is_map(), "an object", "write key: value pairs"),
        Some("boolean") => {
            let is_bool = matches!(node.data, Data::Bool(_));
            (is_bool, "true or false", "write true or false, without quotes")
        }
        Some("integer") => (is_whole, "a whole number", "write a whole number, without quotes"),
        Some("number") => (node.number().is_some(), "a number", "write a number, without quotes"),
        Some("string") => (node.text().is_some(), "a string", "put it in quotes"),
        _ => return None,
    };
    (!fits).then(|| node.wrong_type(expected).help(help))
}

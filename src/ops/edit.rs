//! What `apply` writes: a requested change laid over the live object.

use serde_json::{Map, Value as Json, json};

use super::file::{Seen, each_config, examine, no_errors};
use crate::cluster::stored::stored_faults;
use crate::document::manifest::scalar;
use crate::document::{Data, Node};
use crate::model::{DEFAULT_NAME, FIELDS, Field, PolicySettings};
use crate::report::{Code, Diagnostic, Severity, Span, escape, join, quote};
use crate::rules::{spec, suggest};
use crate::syntax::identity::{API_VERSION, KIND};

/// The changes that were asked for.
#[derive(Debug, Default)]
pub struct Edit {
    /// Return our fields to their defaults unless they are named.
    pub replace: bool,
    /// About the input. An `unknown-field` here is for the live CRD to accept or refuse.
    pub warnings: Vec<Diagnostic>,
    name: Option<String>,
    /// The file's object, less what the server owns.
    patch: Map<String, Json>,
    /// Each with its value, or none to unset it.
    fields: Vec<(&'static Field, Option<Json>)>,
}

impl Edit {
    /// The name that the file gives.
    pub fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }

    /// Takes the one configuration in a manifest or a backup.
    pub fn read_file(&mut self, file: &str, contents: &[u8]) -> Result<(), Vec<Diagnostic>> {
        let mut seen = false;
        let found = each_config(file, contents, &mut Seen::default(), &mut |object, findings| {
            seen = true;
            examine(object, &PolicySettings::lenient(), findings);
            self.name = object.name().map(Into::into);
            let metadata = object.get("metadata").map(Node::entries).unwrap_or_default();
            if let Some(owners) = metadata.iter().find(|entry| entry.key == "ownerReferences") {
                let warning = Diagnostic::warning(
                    Code::NotRestored,
                    "left out: were an owner gone, the cluster would delete the configuration",
                );
                findings.push(
                    warning
                        .path("metadata.ownerReferences")
                        .help("add them with kubectl if they still hold")
                        .at(owners.key_span),
                );
            }
            let written = object
                .entries()
                .iter()
                .filter(|entry| !["metadata", "status"].contains(&&*entry.key));
            self.patch =
                written.map(|entry| (entry.key.to_string(), to_json(&entry.value))).collect();
            let kept = metadata
                .iter()
                .filter(|entry| ["labels", "annotations", "finalizers"].contains(&&*entry.key));
            self.patch.insert(
                "metadata".into(),
                kept.map(|entry| (&*entry.key, to_json(&entry.value))).collect(),
            );
        });
        self.warnings.extend(no_errors(found)?);
        if !seen {
            let fault = Diagnostic::error(
                Code::Required,
                format!("{} holds no {KIND}", escape(file, 1024)),
            );
            return Err(vec![fault.help("give a manifest of one, or use --set")]);
        }
        Ok(())
    }

    /// Takes `PATH=VALUE`, with the value read as it would be in a manifest.
    pub fn set(&mut self, assignment: &str) -> Result<(), Diagnostic> {
        let (path, text) = assignment.split_once('=').unwrap_or((assignment, ""));
        let field = field_at(path)?;
        let node = Node { data: scalar::plain(text.into()), span: Span::default() };
        if node.is_null() {
            let help = format!("write --set {0}=VALUE, or --unset {0}", field.name);
            return Err(Diagnostic::error(Code::Required, "no value is given")
                .path(field.path())
                .help(help));
        }
        (field.read)(&node).map_err(|fault| fault.path(field.path()))?;
        self.warnings.extend(spec::octal(&node).map(|warning| warning.path(field.path())));
        self.fields.push((field, Some(to_json(&node))));
        Ok(())
    }

    /// Returns the field at `path` to its default. Call it after every `set`.
    pub fn unset(&mut self, path: &str) -> Result<(), Diagnostic> {
        let field = field_at(path)?;
        if self.fields.iter().any(|(own, value)| own.name == field.name && value.is_some()) {
            return Err(Diagnostic::error(Code::DuplicateKey, "both set and unset")
                .path(field.path())
                .help("keep one"));
        }
        self.fields.push((field, None));
        Ok(())
    }

    /// The valid object to write. It keeps `live`'s resourceVersion, so the server refuses it if
    /// anyone has written since.
    pub fn onto(&self, live: Option<&Json>) -> Result<Json, Vec<Diagnostic>> {
        let name = self.name().unwrap_or(DEFAULT_NAME);
        let new = || json!({"apiVersion": API_VERSION, "kind": KIND, "metadata": {"name": name}, "spec": {}});
        let mut object = live.cloned().unwrap_or_else(new);
        if self.replace {
            FIELDS.iter().for_each(|field| remove(&mut object, field));
        }
        let finalizers = object.pointer("/metadata/finalizers").and_then(Json::as_array).cloned();
        merge(&mut object, &Json::Object(self.patch.clone()));
        if let (Some(mut all), Some(Json::Array(given))) =
            (finalizers, object.pointer_mut("/metadata/finalizers"))
        {
            given.retain(|finalizer| !all.contains(finalizer));
            all.append(given);
            *given = all;
        }
        for (field, value) in &self.fields {
            match value {
                Some(value) => {
                    merge(&mut object, &json!({"spec": {field.section: {field.key: value}}}))
                }
                None => remove(&mut object, field),
            }
        }
        let faults =
            stored_faults(&object).into_iter().filter(|fault| fault.severity == Severity::Error);
        let faults: Vec<_> = faults
            .map(|fault| match fault.path.strip_prefix("spec.") {
                Some(name) => fault.clone().help(format!(
                    "this is already stored; add --set {name}=VALUE or --unset {name}"
                )),
                None => fault,
            })
            .collect();
        if faults.is_empty() { Ok(object) } else { Err(faults) }
    }
}

fn field_at(path: &str) -> Result<&'static Field, Diagnostic> {
    FIELDS.iter().find(|field| field.name == path).ok_or_else(|| {
        let names: Vec<_> = FIELDS.iter().map(|field| field.name).collect();
        let key = path.rsplit('.').next().unwrap_or(path);
        let meant =
            suggest::in_spec(key).and_then(|(key, _)| FIELDS.iter().find(|field| field.key == key));
        let help = meant.map_or_else(
            || format!("use one of {}", names.join(", ")),
            |field| format!("write {}", field.name),
        );
        Diagnostic::error(Code::UnknownField, format!("{} is not a path below spec", quote(path)))
            .path(join("spec", path))
            .help(help)
    })
}

fn remove(object: &mut Json, field: &Field) {
    if let Some(Json::Object(section)) =
        object.get_mut("spec").and_then(|spec| spec.get_mut(field.section))
    {
        section.remove(field.key);
    }
}

/// A null counts as omitted, so it removes nothing. Where the key is new it is still sent, for
/// the server to refuse if it is misspelt.
fn merge(target: &mut Json, patch: &Json) {
    match (target, patch) {
        (_, Json::Null) => {}
        (Json::Object(target), Json::Object(patch)) => {
            patch
                .iter()
                .for_each(|(key, value)| merge(target.entry(key).or_insert(Json::Null), value));
        }
        (target, patch) => *target = patch.clone(),
    }
}

fn to_json(node: &Node<'_>) -> Json {
    match &node.data {
        Data::Null => Json::Null,
        Data::Bool(value) => json!(value),
        Data::Int { value, .. } => json!(value),
        Data::Float(value) if (*value as i32) as f64 == *value => json!(*value as i32),
        Data::Float(value) => json!(value),
        Data::Text(text) => json!(text),
        Data::List(items) => items.iter().map(to_json).collect(),
        Data::Map(entries) => {
            entries.iter().map(|entry| (&*entry.key, to_json(&entry.value))).collect()
        }
    }
}

//! What `apply` writes: a requested change laid over the live object.

use serde_json::{Map, Value as Json, json};

use super::changes::{Change, changes};
use super::file::with_config;
use crate::cluster::audit::{examined, load};
use crate::document::Node;
use crate::document::manifest::Source;
use crate::model::{COMPONENTS, DEFAULT_NAME, FIELDS};
use crate::report::{Code, Diagnostic, Findings, escape, join, quote};
use crate::rules::crd::Crd;
use crate::rules::{duplicates, spec, suggest};
use crate::syntax::identity::{API_VERSION, KIND};
use crate::syntax::spelling::certainly;

/// The changes that were asked for.
#[derive(Debug, Default)]
pub struct Edit {
    /// Return our fields to their defaults unless they are named.
    pub replace: bool,
    /// Remove the other fields of `spec` too, unless they are named.
    pub prune: bool,
    /// About the input. An `unknown-field` here is for the live CRD to accept or refuse.
    pub warnings: Vec<Diagnostic>,
    name: Option<String>,
    /// The file's object, less what the server owns.
    patch: Map<String, Json>,
    /// Each path below `spec` with its value, or none to unset it.
    fields: Vec<(String, Option<Json>)>,
}

impl Edit {
    /// The name that the file gives.
    pub fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }

    /// Takes the one configuration in a manifest or a backup.
    pub fn read_file(&mut self, file: &str, contents: &[u8]) -> Result<(), Vec<Diagnostic>> {
        let mut seen = false;
        let found = with_config(file, contents, &mut |object, _, findings| {
            seen = true;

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
                written.map(|entry| (entry.key.to_string(), entry.value.to_json())).collect();
            let kept = metadata
                .iter()
                .filter(|entry| ["labels", "annotations", "finalizers"].contains(&&*entry.key));
            self.patch.insert(
                "metadata".into(),
                kept.map(|entry| (&*entry.key, entry.value.to_json())).collect(),
            );
        });
        self.warnings.extend(found?);
        if !seen {
            let fault = Diagnostic::error(
                Code::Required,
                format!("{} holds no {KIND}", escape(file, 1024)),
            );
            return Err(vec![fault.help("give a manifest of one, or use --set")]);
        }
        Ok(())
    }

    /// Takes `PATH=VALUE`, with the value read as it would be in a manifest. A path that we do not
    /// declare is for [`Edit::check`] to judge.
    pub fn set(&mut self, assignment: &str) -> Result<(), Diagnostic> {
        let (name, text) = assignment.split_once('=').unwrap_or((assignment, ""));
        let (source, mut findings, mut value) =
            (Source { file: "", text: text.into() }, Findings::default(), None);
        let mut visit = |node: &Node<'_>, findings: &mut Findings| {
            if let Some(field) = FIELDS.iter().find(|field| field.name == name && !node.is_null()) {
                findings.ok((field.read)(node));
            }
            duplicates::check(node, "", findings);
            spec::octal(node).into_iter().for_each(|warning| findings.push(warning));
            value = Some(node.to_json()).filter(|value| !value.is_null());
        };
        source.yaml(0..text.len(), &|_| false, &mut visit, &mut findings);
        for found in findings.into_vec().into_iter().map(|found| found.path(in_spec(name))) {
            if found.is_error() {
                return Err(found);
            }
            self.warnings.push(found);
        }
        if value.is_none() {
            let help = format!("write --set {0}=VALUE, or --unset {0}", escape(name, 200));
            return Err(Diagnostic::error(Code::Required, "no value is given")
                .path(in_spec(name))
                .help(help));
        }
        self.take(name, value)
    }

    /// Returns the field at `name` to its default. Call it after every `set`.
    pub fn unset(&mut self, name: &str) -> Result<(), Diagnostic> {
        if self.fields.iter().any(|(own, value)| own == name && value.is_some()) {
            return Err(Diagnostic::error(Code::DuplicateKey, "both set and unset")
                .path(in_spec(name))
                .help("keep one"));
        }
        self.take(name, None)
    }

    fn take(&mut self, name: &str, value: Option<Json>) -> Result<(), Diagnostic> {
        let below =
            |field: &&str| name.strip_prefix(*field).is_some_and(|rest| rest.starts_with('.'));
        let is_no_field = COMPONENTS.iter().any(|component| component.key == name)
            || FIELDS.iter().map(|field| field.name).any(|field| below(&field))
            || name.split('.').count() > 32
            || name.split('.').any(str::is_empty);
        if is_no_field {
            return Err(no_such_path(name, None));
        }
        self.fields.push((name.into(), value));
        Ok(())
    }

    fn undeclared(&self) -> impl Iterator<Item = &(String, Option<Json>)> {
        self.fields.iter().filter(|(name, _)| FIELDS.iter().all(|field| field.name != name))
    }

    /// Judges the paths that we do not declare. Without the live CRD, it refuses only those that
    /// resemble ours, and the API server judges the rest.
    pub fn check(&self, crd: Option<&Crd>) -> Result<(), Vec<Diagnostic>> {
        let mut faults = Vec::new();
        for (name, value) in self.undeclared() {
            let is_known = match crd {
                Some(crd) => crd.knows(["spec"].into_iter().chain(name.split('.'))),
                None => name.rsplit('.').next().and_then(suggest::in_spec).is_none(),
            };
            if !is_known {
                faults.push(no_such_path(name, crd));
            } else if let (Some(crd), Some(value)) = (crd, value) {
                let mut object = json!({});
                *place(&mut object, name) = value.clone();
                faults.extend(
                    examined(&object, |object, findings| crd.check(object, true, findings)).1,
                );
            }
        }
        if faults.is_empty() { Ok(()) } else { Err(faults) }
    }

    /// The fields of `live` that `replace` keeps, as we do not declare them and nobody named them.
    pub fn kept(&self, live: &Json) -> Vec<String> {
        let mut given = Json::Object(self.patch.clone());
        self.fields.iter().for_each(|(name, _)| *place(&mut given, name) = json!(true));
        let is_kept = |change: &Change| change.old.is_null() && !change.new.is_null();
        let all = changes(Some(&given), live)
            .into_iter()
            .filter(|change| self.replace && !self.prune && is_kept(change));
        all.map(|change| change.path).collect()
    }

    /// The valid object to write. It keeps `live`'s resourceVersion, so the server refuses it if
    /// anyone has written since.
    pub fn onto(&self, live: Option<&Json>) -> Result<Json, Vec<Diagnostic>> {
        let name = self.name().unwrap_or(DEFAULT_NAME);
        let new = || json!({"apiVersion": API_VERSION, "kind": KIND, "metadata": {"name": name}, "spec": {}});
        let mut object = live.cloned().unwrap_or_else(new);
        if self.prune {
            object["spec"] = json!({});
        } else if self.replace {
            FIELDS.iter().for_each(|field| remove(&mut object, field.name));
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
        for (name, value) in &self.fields {
            match value {
                Some(value) => *place(&mut object, name) = value.clone(),
                None => remove(&mut object, name),
            }
        }
        let faults = load(&object, None).err().into_iter().flatten().filter(Diagnostic::is_error);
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

fn in_spec(name: &str) -> String {
    name.split('.').take(32).fold("spec".into(), |path, key| join(&path, key))
}

fn no_such_path(name: &str, crd: Option<&Crd>) -> Diagnostic {
    let mut names: Vec<String> = FIELDS.iter().map(|field| field.name.into()).collect();
    for (crd, component) in crd.iter().flat_map(|crd| COMPONENTS.iter().map(move |it| (crd, it))) {
        let newer =
            crd.keys(component.path).into_iter().filter(|key| !component.keys.contains(key));
        names.extend(newer.map(|key| join(component.key, key)));
    }
    let last = |name: &'_ str| name.rsplit('.').next().unwrap_or_default().to_owned();
    let typed = last(name);
    let key = suggest::in_spec(&typed).map_or(&*typed, |(key, _)| key);
    let meant = names
        .iter()
        .find(|name| certainly(&typed, &[&last(name)]).is_some())
        .or(names.iter().find(|name| last(name) == key));
    let help = meant
        .map_or_else(|| format!("use one of {}", names.join(", ")), |name| format!("write {name}"));
    Diagnostic::error(Code::UnknownField, format!("{} is not a field below spec", quote(name)))
        .path(in_spec(name))
        .help(help)
}

/// The value at a path below `spec`, with the maps above it made if need be.
fn place<'o>(object: &'o mut Json, name: &str) -> &'o mut Json {
    ["spec"].into_iter().chain(name.split('.')).fold(object, |parent, key| {
        if !parent.is_object() {
            *parent = json!({});
        }
        &mut parent[key]
    })
}

fn remove(object: &mut Json, name: &str) {
    let (parent, key) = name.rsplit_once('.').unwrap_or(("", name));
    let mut parents = ["spec"].into_iter().chain(parent.split('.').filter(|key| !key.is_empty()));
    if let Some(Json::Object(map)) = parents.try_fold(object, |map, key| map.get_mut(key)) {
        map.remove(key);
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

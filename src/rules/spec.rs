//! Judges one object's `spec` and top-level keys.
//!
//! Given the stored object too, it judges only what differs from it, so that a stored bad value
//! never blocks a finalizer, a label or the repair of another field.

use super::{limits, suggest};
use crate::document::{Data, Entry, Node, differs, unknown_entries};
use crate::model::{
    COMPONENTS, Component, Field, PolicySettings, SECTIONS, Source, UnknownFields, Values,
};
use crate::report::{Code, Diagnostic, Findings, Span, quote};

/// `status` is in newer CRDs. Whether it may be written is for the API server to say.
const TOP_LEVEL: &[&str] = &["apiVersion", "kind", "metadata", "spec", "status"];

/// What an object says. It is complete only if no error was found.
#[derive(Default)]
pub(crate) struct Judged {
    /// The fields that the object states.
    pub(crate) stated: Values,
    /// The fields whose value differs from the stored object's, or else from the default.
    pub(crate) changed: Vec<&'static Field>,
}

/// A key that we do not declare, in the map that holds it.
pub(crate) struct Undeclared<'r, 'a> {
    pub(crate) entry: &'r Entry<'a>,
    pub(crate) map: &'r Node<'a>,
    pub(crate) parent: &'r str,
    pub(crate) known: &'r [&'r str],
}

impl Undeclared<'_, '_> {
    /// The keys from the top of the object down to it.
    #[cfg(feature = "manifest")]
    pub(crate) fn keys(&self) -> impl Iterator<Item = &str> {
        self.parent.split('.').filter(|key| !key.is_empty()).chain([&*self.entry.key])
    }

    /// The fault, as the policy's `unknownFields` setting has it.
    pub(crate) fn fault(&self, settings: &PolicySettings) -> Diagnostic {
        self.fault_or(settings, "set the policy's unknownFields to warn")
    }

    /// `way_out` is the advice for an error, should the key be no typo but belong to a newer CRD.
    pub(crate) fn fault_or(&self, settings: &PolicySettings, way_out: &str) -> Diagnostic {
        let mut fault = suggest::misplaced(self.entry, self.map, self.parent, self.known);
        if settings.unknown_fields == UnknownFields::Deny
            && suggest::in_spec(&self.entry.key).is_none()
        {
            fault.help =
                fault.help.map(|help| format!("{help}; if it belongs to a newer CRD, {way_out}"));
        }
        fault.severity(settings.unknown_fields.severity())
    }
}

/// How to judge an object.
#[derive(Clone, Copy)]
pub(crate) struct Rules<'r, 'a> {
    pub(crate) settings: &'r PolicySettings,
    /// What the object replaces.
    pub(crate) stored: Option<&'r Node<'a>>,
    /// The object is a patch, so what it omits may be stated elsewhere.
    pub(crate) is_patch: bool,
    pub(crate) undeclared: &'r dyn Fn(&Undeclared<'_, '_>, &PolicySettings) -> Option<Diagnostic>,
}

impl<'r> Rules<'r, '_> {
    /// For a whole, new object.
    pub(crate) fn new(settings: &'r PolicySettings) -> Self {
        Self {
            settings,
            stored: None,
            is_patch: false,
            undeclared: &|key, settings| Some(key.fault(settings)),
        }
    }

    pub(crate) fn judge(self, object: &Node<'_>, findings: &mut Findings) -> Judged {
        let mut judge = Judge { rules: self, findings, judged: Judged::default() };
        judge.spec(object);
        judge.keys(object, self.stored, "", TOP_LEVEL);
        judge.judged
    }
}

/// The `requiredName` rule, which applies to new objects only.
pub(crate) fn required_name(
    object: &Node<'_>,
    name: Option<&str>,
    settings: &PolicySettings,
) -> Result<(), Diagnostic> {
    match settings.required_name() {
        Some(required) if name != Some(required) => {
            let found = name.map_or_else(|| "a generated name".into(), quote);
            let place = object.get("metadata").and_then(|metadata| metadata.get("name"));
            Err(Diagnostic::error(
                Code::RequiredName,
                format!("the policy's requiredName does not allow {found}"),
            )
            .path("metadata.name")
            .help(format!("name it {required}"))
            .at(place.unwrap_or(object).span))
        }
        _ => Ok(()),
    }
}

struct Judge<'r, 'a> {
    rules: Rules<'r, 'a>,
    findings: &'r mut Findings,
    judged: Judged,
}

impl Judge<'_, '_> {
    fn spec(&mut self, object: &Node<'_>) {
        let stored = self.rules.stored.and_then(|stored| stored.get("spec"));
        let place = object.entry("spec").map_or(object.span, |entry| entry.key_span);
        let Some(spec) = object.get("spec") else {
            if !self.rules.is_patch && (self.rules.stored.is_none() || stored.is_some()) {
                let fault = Diagnostic::error(Code::Required, "required, and may not be null");
                self.findings.push(
                    fault.path("spec").help("write spec: {} to take every default").at(place),
                );
            }
            return;
        };
        if self.keys(spec, stored, "spec", SECTIONS) {
            for component in COMPONENTS {
                self.section(component, spec, stored, place);
            }
        }
    }

    fn section(
        &mut self,
        component: &Component,
        spec: &Node<'_>,
        stored: Option<&Node<'_>>,
        place: Span,
    ) {
        let section = spec.get(component.key);
        let stored = stored.and_then(|spec| spec.get(component.key));
        if section
            .is_some_and(|section| !self.keys(section, stored, component.path, component.keys))
        {
            return;
        }
        for field in component.fields() {
            let node = section.and_then(|section| section.get(field.key));
            self.field(field, node, stored.and_then(|section| section.get(field.key)), place);
        }
    }

    /// Judges the keys of `node`, and says whether it is a map at all.
    fn keys(
        &mut self,
        node: &Node<'_>,
        stored: Option<&Node<'_>>,
        path: &str,
        known: &[&str],
    ) -> bool {
        if !node.is_map() && differs(node, stored) {
            let help = match &node.data {
                Data::List(_) => "write the keys with no '-' before them".into(),
                Data::Text(text) if text.as_bytes().contains(&b':') => {
                    "put a space after each ':'".into()
                }
                _ => format!("write an object with any of {}", known.join(", ")),
            };
            self.findings.push(node.wrong_type("an object").path(path).help(help));
        }

        for entry in unknown_entries(node, path, known, stored, self.findings) {
            let key = Undeclared { entry, map: node, parent: path, known };
            if let Some(fault) = (self.rules.undeclared)(&key, self.rules.settings) {
                self.findings.push(fault);
            }
        }
        node.is_map()
    }

    fn field(
        &mut self,
        field: &'static Field,
        node: Option<&Node<'_>>,
        stored: Option<&Node<'_>>,
        place: Span,
    ) {
        let read = |node: Option<&Node<'_>>| node.map_or(Ok(field.default_value()), field.read);
        let value = match read(node) {
            Ok(value) => value,
            Err(fault) if node.is_some_and(|node| differs(node, stored)) => {
                return self.findings.push(fault.path(field.path()));
            }
            Err(_) => return,
        };
        if let Some(node) = node {
            self.judged.stated.0.push((field, value));
            if let Some(warning) = octal(node) {
                self.findings.push(warning.path(field.path()));
            }
        }
        let changed = read(stored).ok() != Some(value);
        if changed {
            self.judged.changed.push(field);
        }
        let applies = if self.rules.is_patch {
            node.is_some()
        } else {
            changed || self.rules.stored.is_none()
        };
        let source = if node.is_some() { Source::Resource } else { Source::Default };
        if applies && let Some(breach) = limits::breach(field, value, source, self.rules.settings) {
            self.findings.push(breach.at(node.map_or(place, |node| node.span)));
        }
    }
}

/// The warning for a number such as `0300`, which kubectl reads as 192.
pub(crate) fn octal(node: &Node<'_>) -> Option<Diagnostic> {
    let Data::Int { value, octal: true } = node.data else { return None };
    let warning = Diagnostic::warning(
        Code::Octal,
        format!("the leading zero makes this octal, so it is read as {value}"),
    );
    Some(warning.help(format!("write {value:o}, or {value} if that is meant")).at(node.span))
}

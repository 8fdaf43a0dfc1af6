//! The policy's settings.

use serde::Serialize;

use super::field::Field;
use super::period::Period;
use super::resource::{FIELDS, NAMESPACE};
use super::value::FieldType;
use crate::document::json::Keep;
use crate::document::limits::MAX_INPUT_BYTES;
use crate::document::{Node, json, unknown_entries};
use crate::report::{Code, Diagnostic, Findings, Severity, join, quote};
use crate::syntax::names;
use crate::syntax::spelling::among;

/// Settings of the bootc-config policy.
#[cfg_attr(doc, doc = "See [`PolicySettings::from_json`] for an example.")]
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[cfg_attr(feature = "schema", schemars(default, deny_unknown_fields, rename_all = "camelCase"))]
pub struct PolicySettings {
    /// Only this name may be created. Nothing else stops two simultaneous creates.
    pub(crate) required_name: Option<String>,
    /// Look for other configurations on each create. It needs a cluster, and RBAC.
    pub(crate) cluster_lookup: bool,
    /// For fields that this release does not know. `warn` suits a newer CRD.
    pub(crate) unknown_fields: UnknownFields,
    /// For `allowInsecureRegistry: true`, and for its flag.
    pub(crate) insecure_registry: InsecureRegistry,
    /// The namespace that restart warnings name.
    pub(crate) workload_namespace: String,
    /// For each period that has any.
    #[cfg_attr(feature = "schema", schemars(skip))]
    pub(crate) bounds: Vec<(&'static Field, Bounds)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub(crate) enum UnknownFields {
    Deny,
    Warn,
}

impl UnknownFields {
    pub(crate) fn severity(self) -> Severity {
        match self {
            Self::Deny => Severity::Error,
            Self::Warn => Severity::Warning,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub(crate) enum InsecureRegistry {
    Allow,
    Warn,
    Deny,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(
    feature = "schema",
    derive(schemars::JsonSchema),
    schemars(default, deny_unknown_fields)
)]
pub(crate) struct Bounds {
    /// The shortest period allowed, in seconds.
    pub(crate) min: Period,
    /// The longest period allowed, in seconds.
    pub(crate) max: Period,
}

impl Default for Bounds {
    fn default() -> Self {
        Self { min: Period::MIN, max: Period::MAX }
    }
}

impl Default for PolicySettings {
    fn default() -> Self {
        Self {
            required_name: None,
            cluster_lookup: true,
            unknown_fields: UnknownFields::Deny,
            insecure_registry: InsecureRegistry::Warn,
            workload_namespace: NAMESPACE.into(),
            bounds: Vec::new(),
        }
    }
}

impl PolicySettings {
    /// Reads settings as the policy does. Empty or null settings are the defaults.
    ///
    /// ```
    /// use bootc_config::PolicySettings;
    ///
    /// assert!(PolicySettings::from_json(br#"{"statusPollPeriodSeconds": {"min": 30}}"#).is_ok());
    /// let faults = PolicySettings::from_json(br#"{"requiredNmae": "cluster"}"#).unwrap_err();
    /// assert_eq!(faults[0].help.as_deref(), Some("write requiredName"));
    /// ```
    pub fn from_json(json: &[u8]) -> Result<Self, Vec<Diagnostic>> {
        if json.trim_ascii().is_empty() {
            return Ok(Self::default());
        }
        let node = json::read(json, MAX_INPUT_BYTES, &Keep::All).map_err(|fault| vec![fault])?;
        let mut findings = Findings::default();
        let settings = Self::read(Some(&node), &mut findings);
        findings.into_result(settings)
    }

    #[doc(hidden)]
    pub fn required_name(&self) -> Option<&str> {
        self.required_name.as_deref()
    }

    #[doc(hidden)]
    pub fn cluster_lookup(&self) -> bool {
        self.cluster_lookup
    }

    /// A `spec` within the bounds, which states only the periods whose default is not.
    #[doc(hidden)]
    pub fn conforming_spec(&self) -> serde_json::Value {
        let mut spec = serde_json::json!({});
        for (field, Bounds { min, max }) in &self.bounds {
            if Period::from_value(field.default_value())
                .is_none_or(|default| default < *min || default > *max)
            {
                spec[field.section][field.key] = min.seconds().into();
            }
        }
        spec
    }

    /// Whether `key` is the name of a setting.
    #[cfg(feature = "manifest")]
    pub(crate) fn is_key(key: &str) -> bool {
        Self::from_json(serde_json::json!({key: null}).to_string().as_bytes()).is_ok()
    }

    /// For what a cluster already stores: a newer CRD must not stop a fleet, and whether insecure
    /// registries are allowed was settled at admission.
    pub(crate) fn lenient() -> Self {
        Self {
            unknown_fields: UnknownFields::Warn,
            insecure_registry: InsecureRegistry::Allow,
            ..Self::default()
        }
    }

    pub(crate) fn read(node: Option<&Node<'_>>, findings: &mut Findings) -> Self {
        use InsecureRegistry as Insecure;
        use UnknownFields as Unknown;

        let is_empty =
            |node: &Node<'_>| node.is_null() || node.is_map() && node.entries().is_empty();
        let mut settings = Self::default();
        let Some(node) = node.filter(|node| !is_empty(node)) else {
            return settings;
        };
        let mut map = Map { node, path: "settings".into(), known: Vec::new(), findings };
        settings.required_name = map.take("requiredName", name);
        if let Some(value) = map.take("clusterLookup", bool::read) {
            settings.cluster_lookup = value;
        }
        if let Some(index) = map.take("unknownFields", |node| one_of(node, &["deny", "warn"])) {
            settings.unknown_fields = [Unknown::Deny, Unknown::Warn][index];
        }
        if let Some(index) =
            map.take("insecureRegistry", |node| one_of(node, &["allow", "warn", "deny"]))
        {
            settings.insecure_registry = [Insecure::Allow, Insecure::Warn, Insecure::Deny][index];
        }
        if let Some(name) = map.take("workloadNamespace", namespace) {
            settings.workload_namespace = name;
        }
        for field in FIELDS.iter().filter(|field| field.is_period()) {
            // A test holds that no two periods have one key, which would be one setting here.
            map.known.push(field.key);
            if let Some(node) = node.get(field.key) {
                settings
                    .bounds
                    .push((field, bounds(node, join(&map.path, field.key), map.findings)));
            }
        }
        map.refuse_others();
        settings
    }
}

fn bounds(node: &Node<'_>, path: String, findings: &mut Findings) -> Bounds {
    let mut map = Map { node, path, known: Vec::new(), findings };
    let min = map.take("min", Period::read).unwrap_or(Period::MIN);
    let max = map.take("max", Period::read).unwrap_or(Period::MAX);
    if min > max {
        let fault = Diagnostic::error(Code::OutOfRange, format!("min {min} is above max {max}"));
        map.findings.push(fault.path(&map.path).help("lower min, or raise max").at(node.span));
    }
    map.refuse_others();
    Bounds { min, max }
}

fn name(node: &Node<'_>) -> Result<String, Diagnostic> {
    match node.text() {
        Some(text) if names::is_subdomain(text) => Ok(text.into()),
        Some(text) => Err(names::bad_name(text).at(node.span)),
        None => Err(node.wrong_type("a name").help("put the name in quotes")),
    }
}

fn namespace(node: &Node<'_>) -> Result<String, Diagnostic> {
    let text = name(node)?;
    if names::is_dns_label(&text) {
        return Ok(text);
    }
    Err(names::bad_name(&text)
        .help("use at most 63 lower-case letters, digits and '-'")
        .at(node.span))
}

fn one_of(node: &Node<'_>, choices: &[&str]) -> Result<usize, Diagnostic> {
    choices.iter().position(|choice| node.text() == Some(choice)).ok_or_else(|| {
        let fault = match node.text() {
            Some(text) => {
                Diagnostic::error(Code::InvalidValue, format!("{} is not a choice", quote(text)))
            }
            None => node.wrong_type("a string"),
        };
        fault.help(format!("write one of {}", choices.join(", "))).at(node.span)
    })
}

/// A map whose known keys are the ones that were taken from it.
struct Map<'r, 'a> {
    node: &'r Node<'a>,
    path: String,
    known: Vec<&'static str>,
    findings: &'r mut Findings,
}

impl Map<'_, '_> {
    fn take<T>(
        &mut self,
        key: &'static str,
        read: fn(&Node<'_>) -> Result<T, Diagnostic>,
    ) -> Option<T> {
        self.known.push(key);
        self.findings
            .ok(read(self.node.get(key)?).map_err(|fault| fault.path(join(&self.path, key))))
    }

    fn refuse_others(self) {
        if !self.node.is_map() {
            let help = format!("write an object with any of {}", self.known.join(", "));
            self.findings.push(self.node.wrong_type("an object").path(&self.path).help(help));
        }
        for entry in unknown_entries(self.node, &self.path, &self.known, None, self.findings) {
            self.findings.push(entry.unknown(&self.path).help(among(&entry.key, &self.known)));
        }
    }
}

//! Reads what a cluster stores.

use crate::diagnostic::{Code, Diagnostic, Findings};
use crate::document::{Data, Node};
use crate::field::Field;
use crate::json::{self, Keep};
use crate::limits::MAX_LIST_BYTES;
use crate::resolve::Origin;
use crate::resource::{API_VERSION, KIND, Spec};
use crate::settings::PolicySettings;
use crate::validate::{Judged, judge};

/// A valid configuration.
#[derive(Debug)]
pub struct Config {
    pub(crate) origin: Origin,
    pub(crate) spec: Spec,
    pub(crate) stated: Vec<&'static Field>,
    pub(crate) warnings: Vec<Diagnostic>,
}

impl Config {
    pub(crate) fn new(object: &Node<'_>, judged: Judged) -> Self {
        let metadata = |key| object.get("metadata")?.get(key);
        let origin = Origin {
            name: object.name().unwrap_or_default().into(),
            uid: metadata("uid").and_then(Node::text).map(Into::into),
            generation: metadata("generation").and_then(|node| match node.data {
                Data::Int { value, .. } => Some(value),
                _ => None,
            }),
        };
        Self { origin, spec: judged.spec, stated: judged.stated, warnings: Vec::new() }
    }
}

/// Why a reply to a LIST gives no settings.
#[derive(Debug)]
pub enum ListFault {
    /// It is not a whole list of configurations.
    Malformed(Diagnostic),
    /// It holds these, sorted.
    Multiple(Vec<String>),
    /// The one configuration, by this name, has these faults.
    Invalid(String, Vec<Diagnostic>),
}

/// The configuration in the API server's reply to a LIST, if there is one.
pub fn config_in_list(reply: &[u8]) -> Result<Option<Config>, ListFault> {
    let listing = Listing::read(reply).map_err(ListFault::Malformed)?;
    // Some other empty list must not pass for "no configuration".
    let kind = listing.0.text_at("kind").and_then(|kind| kind.strip_suffix("List"));
    if kind != Some(KIND) || listing.0.text_at("apiVersion") != Some(API_VERSION) {
        return Err(ListFault::Malformed(malformed("it is not a list of configurations")));
    }
    if listing.items().len() > 1 {
        let mut names: Vec<_> = listing.names().map(String::from).collect();
        names.sort();
        return Err(ListFault::Multiple(names));
    }
    let listing = listing.complete().map_err(ListFault::Malformed)?;
    let Some(object) = listing.items().first() else { return Ok(None) };
    let mut findings = Findings::default();
    let config =
        Config::new(object, judge(object, None, &PolicySettings::lenient(), &mut findings));
    match findings.errors() {
        0 => Ok(Some(Config { warnings: findings.into_vec(), ..config })),
        _ => Err(ListFault::Invalid(config.origin.name, findings.into_vec())),
    }
}

/// What the loader would say of `object`, were it the one stored.
pub fn stored_faults(object: &serde_json::Value) -> Vec<Diagnostic> {
    let text = object.to_string();
    let mut findings = Findings::default();
    if let Some(object) = findings.ok(json::read(text.as_bytes(), MAX_LIST_BYTES, &Keep::All)) {
        judge(&object, None, &PolicySettings::lenient(), &mut findings);
    }
    findings.into_vec()
}

/// A list whose items all have names.
pub(crate) struct Listing<'a>(Node<'a>);

impl<'a> Listing<'a> {
    pub(crate) fn read(reply: &'a [u8]) -> Result<Self, Diagnostic> {
        let list = json::read(reply, MAX_LIST_BYTES, &Keep::All)?;
        let items = list
            .get("items")
            .and_then(Node::list)
            .ok_or_else(|| malformed("it has no list of items"))?;
        if items.iter().any(|item| item.name().is_none()) {
            return Err(malformed("an item has no name"));
        }
        Ok(Self(list))
    }

    /// Refuses one page of several.
    pub(crate) fn complete(self) -> Result<Self, Diagnostic> {
        match self.0.get("metadata").and_then(|metadata| metadata.text_at("continue")) {
            None | Some("") => Ok(self),
            Some(_) => Err(malformed("it is only one page of the list")),
        }
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        self.items().iter().filter_map(Node::name)
    }

    fn items(&self) -> &[Node<'a>] {
        self.0.get("items").and_then(Node::list).unwrap_or_default()
    }
}

fn malformed(cause: &str) -> Diagnostic {
    Diagnostic::error(Code::MalformedReply, cause)
}

//! Reads what a cluster stores.

use crate::diagnostic::{Code, Diagnostic, Findings};
use crate::document::{Data, Node};
use crate::field::Field;
use crate::json::{self, Keep};
use crate::limits::{self, MAX_LIST_BYTES, MAX_LISTED_KEYS};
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
    /// It holds several.
    Multiple {
        /// Those on its first page, sorted.
        names: Vec<String>,
        /// Whether there is another page.
        more: bool,
    },
    /// The one configuration, by this name, has these faults.
    Invalid(String, Vec<Diagnostic>),
}

/// The configuration in the API server's reply to a LIST, if there is one.
pub fn config_in_list(reply: &[u8]) -> Result<Option<Config>, ListFault> {
    let Listing { list, mut names, more } = Listing::read(reply).map_err(ListFault::Malformed)?;
    // Some other empty list must not pass for "no configuration".
    let kind = list.text_at("kind").and_then(|kind| kind.strip_suffix("List"));
    if kind != Some(KIND) || list.text_at("apiVersion") != Some(API_VERSION) {
        return Err(ListFault::Malformed(malformed("it is not a list of configurations")));
    }
    if more || names.len() > 1 {
        names.sort_unstable();
        return Err(ListFault::Multiple { names, more });
    }
    let Some([object]) = list.get("items").and_then(Node::list) else { return Ok(None) };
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

/// What the rules read of a list. The value of an unknown field is never built, however large.
const LIST: Keep = Keep::only(&[
    ("apiVersion", Keep::Outline),
    ("kind", Keep::Outline),
    ("metadata", Keep::only(&[("continue", Keep::Outline)])),
    ("items", Keep::Keys(&[("metadata", METADATA), ("spec", SPEC)], &Keep::Outline)),
]);
const METADATA: Keep =
    Keep::only(&[("name", Keep::Outline), ("uid", Keep::Outline), ("generation", Keep::Outline)]);
const SPEC: Keep = Keep::Keys(&[], &Keep::Keys(&[], &Keep::Outline));

/// One page of a list whose items all have names.
pub(crate) struct Listing<'a> {
    /// Of its items, it holds the first alone.
    list: Node<'a>,
    pub(crate) names: Vec<String>,
    /// Whether there is another page.
    pub(crate) more: bool,
}

impl<'a> Listing<'a> {
    pub(crate) fn read(reply: &'a [u8]) -> Result<Self, Diagnostic> {
        limits::check_size(reply, MAX_LIST_BYTES)?;
        let (mut names, mut items) = (Vec::new(), 0);
        let mut all_but_the_first = |item: &Node<'_>| {
            names.extend(item.name().map(String::from));
            items += 1;
            items > 1
        };
        let list = json::Reader::new(reply, &mut all_but_the_first)
            .holding(MAX_LISTED_KEYS)
            .only_value(&LIST)?;
        if list.get("items").and_then(Node::list).is_none_or(|held| held.len() != items.min(1)) {
            return Err(malformed("it has no list of items"));
        }
        if names.len() < items {
            return Err(malformed("an item has no name"));
        }
        let token = list.get("metadata").and_then(|metadata| metadata.get("continue"));
        let more = token.is_some_and(|token| token.text() != Some(""));
        Ok(Self { list, names, more })
    }
}

fn malformed(cause: &str) -> Diagnostic {
    Diagnostic::error(Code::MalformedReply, cause)
}

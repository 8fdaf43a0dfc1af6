//! Reads what a cluster stores.

use serde::Serialize;

use super::listing::Listing;
use super::listing::malformed;
use crate::document::{Data, Node};
use crate::model::{PolicySettings, Values};
use crate::report::{Diagnostic, Findings};
use crate::rules::spec::{Judged, Rules};
use crate::syntax::identity::{API_VERSION, KIND};

/// Which configuration was read.
///
/// ```
/// use bootc_config::Origin;
///
/// /// Whether a configuration was edited, or deleted and made again, between two loads.
/// fn has_changed(before: &Origin, now: &Origin) -> bool {
///     before.uid != now.uid || before.generation != now.generation
/// }
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Origin {
    /// `metadata.name`.
    pub name: String,
    /// `metadata.uid`, which a file may lack.
    pub uid: Option<String>,
    /// `metadata.generation`, which a file may lack.
    pub generation: Option<i64>,
}

/// A valid configuration.
#[derive(Debug)]
pub struct Config {
    /// Its identity.
    pub origin: Origin,
    pub(crate) stated: Values,
    /// About fields that the loader does not know.
    pub warnings: Vec<Diagnostic>,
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
        Self { origin, stated: judged.stated, warnings: Vec::new() }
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
        Config::new(object, Rules::new(&PolicySettings::lenient()).judge(object, &mut findings));
    match findings.errors() {
        0 => Ok(Some(Config { warnings: findings.into_vec(), ..config })),
        _ => Err(ListFault::Invalid(config.origin.name, findings.into_vec())),
    }
}

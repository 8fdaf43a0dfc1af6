//! What a new pod would load now.

use bootc_config::internal::edit::changes;
use bootc_config::internal::installed::resolve_stored;
use bootc_config::{Resolved, Source, Value};
use serde_json::json;
use sha2::{Digest, Sha256};

use crate::snapshot::{
    COMPONENTS, CommandLine, Component, Faults, Field, Precedence, Revision, Snapshot, Stored,
    Target, at_most_one,
};

/// One for each field of a component. A flag that holds a variable has none that we can know.
pub type Values = Vec<Option<Value>>;

/// A cluster in which the loader would succeed.
pub struct Loadable<'s> {
    pub stored: Option<&'s Stored>,
    resolved: Resolved,
    precedence: Precedence,
}

/// What a pod of one workload would load now.
pub struct Expected {
    pub values: Values,
    /// Its checksum covers all that the pod's settings depend on.
    pub target: Target,
    pub precedence: Precedence,
    /// The fields that the resource moves from their defaults.
    pub moved: Vec<&'static Field>,
    pub has_newer_fields: bool,
}

impl<'s> Loadable<'s> {
    /// Fails as a pod would.
    pub fn of(cluster: &'s Snapshot) -> Result<Self, Faults> {
        let stored = at_most_one(cluster.configs.as_ref().map_err(|it| it.faults().to_vec())?)?;
        let resolved = resolve_stored(stored.map(|stored| &stored.json))?;
        Ok(Self { stored, resolved, precedence: cluster.precedence() })
    }

    pub fn expected(&self, command: &CommandLine) -> Expected {
        let (component, precedence) = (command.component, self.precedence);
        let setting =
            |field: &Field| self.resolved.settings.iter().find(|it| it.name == field.name);
        let loaded = |field: &Field| setting(field).map_or(field.default_value(), |it| it.value);
        let is_moved = |field: &&Field| match precedence {
            Precedence::FlagWins => loaded(field) != field.default_value(),
            // Even a default that is spelt out makes a difference, since it beats a flag.
            Precedence::ResourceWins => {
                setting(field).is_some_and(|it| it.source == Source::Resource)
            }
        };
        let moved: Vec<_> = component.fields().filter(is_moved).collect();
        let overriding = moved.iter().filter(|_| precedence == Precedence::ResourceWins);
        let overriding: Vec<_> = overriding.map(|field| (field.name, loaded(field))).collect();
        let newer: Vec<_> = (self.stored.iter().flat_map(|stored| changes(None, &stored.json)))
            .filter(|change| change.old.is_null() && concerns(&change.path, component))
            .map(|change| (change.path, change.new))
            .collect();
        let values = under_flags(command, loaded);
        // Annotations of every release hold this checksum, so what goes into it cannot change.
        let digest = Sha256::digest(json!([values, overriding, newer]).to_string());
        let checksum = digest.iter().take(8).map(|byte| format!("{byte:02x}")).collect();
        let config = self.resolved.config.as_ref();
        let revision =
            config.map_or(Revision::Defaults, |it| Revision::new(it.uid.as_deref(), it.generation));
        let target = Target { checksum, revision };
        Expected { values, target, precedence, moved, has_newer_fields: !newer.is_empty() }
    }
}

/// What the program gets from its own flags, or else from what was `loaded`.
pub fn under_flags(command: &CommandLine, loaded: impl Fn(&Field) -> Value) -> Values {
    let flags = command.flags();
    let variables = command.variables(&flags);
    let value =
        |field| (!variables.contains(&field)).then(|| flags.value(field).unwrap_or(loaded(field)));
    command.component.fields().map(value).collect()
}

/// Whether `component` may read the value at `path` below `spec`. Any may read a section that we do not know.
pub fn concerns(path: &str, component: &Component) -> bool {
    let owner = COMPONENTS.iter().find(|owner| path.split('.').next() == Some(owner.key));
    owner.is_none_or(|owner| owner == component)
}

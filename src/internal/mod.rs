//! What this project's other crates share, by purpose. It may change in any release.

/// The policy's verdict on a request.
pub mod admission {
    pub use crate::cluster::rivals::Cluster;
    pub use crate::ops::admission::{PROBE_ANNOTATION, Verdict, review};
}

#[cfg(feature = "manifest")]
pub mod check;

/// What is installed in a cluster, and its verdict on what is stored.
#[cfg(feature = "manifest")]
pub mod installed {
    pub use crate::cluster::audit::{breaches, is_our_policy, limits, load, pod_breaches};
    pub use crate::cluster::precedence::Precedence;
    pub use crate::ops::installed::{broken_limits, resolve_stored};
    pub use crate::rules::crd::Crd;
    pub use crate::rules::policy::{POLICY_NAME, SETTINGS_ANNOTATION};
}

/// Changing the stored configuration.
pub mod edit {
    pub use crate::ops::changes::{Change, changes};
    #[cfg(feature = "manifest")]
    pub use crate::ops::edit::Edit;
}

/// Reading files.
#[cfg(feature = "files")]
pub mod files {
    pub use crate::document::limits::MAX_INPUT_BYTES;
    pub use crate::ops::file::{UNNAMED_INPUT, config_in_file};
}

/// A workload's command line.
pub mod flags {
    pub use crate::model::{CommandLine, Flags};
    pub use crate::ops::resolve::resolve;
    pub use crate::syntax::duration::parse as parse_duration;
    pub use crate::syntax::go_flags::{asks_for_help, go_flag};
}

/// What a pod's init container loaded.
#[cfg(feature = "manifest")]
pub mod pinned {
    pub use crate::ops::pinned::Pinned;
}

/// The resource's names and fields.
pub mod resource {
    pub use crate::model::{
        COMPONENT_LABEL, COMPONENTS, CONTROLLER, Component, DAEMON, DEFAULT_NAME, FIELDS, Field,
        INSECURE_REGISTRY, NAME_LABEL, NAMESPACE, WorkloadKind,
    };
    pub use crate::syntax::identity::{API_VERSION, CRD_NAME, GROUP, KIND, PLURAL, VERSION};
}

/// The generated CRD and JSON Schemas.
#[cfg(feature = "schema")]
pub mod schema {
    pub use crate::ops::schema::{crd, resource_schema, settings_schema};
}

/// What a cluster stores.
pub mod stored {
    pub use crate::cluster::stored::{Config, ListFault, config_in_list};
    pub use crate::document::limits::MAX_LIST_BYTES;
    pub use crate::rules::singleton::too_many;
}

/// Outside text, and the text of messages.
pub mod text {
    pub use crate::report::{escape, faults_in, quote, summary};
    pub use crate::syntax::names::{is_dns_label, is_subdomain};
}

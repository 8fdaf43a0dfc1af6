//! Plain data about a cluster.

/// Why something could not be read or done.
pub type Faults = Vec<bootc_config::Diagnostic>;

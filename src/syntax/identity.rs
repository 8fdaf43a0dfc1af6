//! The names by which Kubernetes knows the resource.

/// The API group.
pub const GROUP: &str = "node.bootc.dev";
/// The version within the group.
pub const VERSION: &str = "v1alpha1";
/// The group and version.
pub const API_VERSION: &str = "node.bootc.dev/v1alpha1";
/// The kind.
pub const KIND: &str = "BootcOperatorConfig";
/// The resource's name in URLs and in RBAC.
pub const PLURAL: &str = "bootcoperatorconfigs";
/// The name of the CRD.
pub const CRD_NAME: &str = "bootcoperatorconfigs.node.bootc.dev";

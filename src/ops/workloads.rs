//! bootc-operator's workloads among the objects of a file.

use crate::document::Node;
use crate::rules::objects::is_a;
use crate::rules::workload::Workload;

/// Nothing, unless `object` makes the operator's pods.
pub(crate) fn read(object: &Node<'_>) -> Option<Workload> {
    let kind = object.text_at("kind").filter(|kind| is_a(object, "apps", kind))?;
    Workload::read(object, kind)
}

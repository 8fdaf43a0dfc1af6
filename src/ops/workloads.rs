//! bootc-operator's workloads among the objects of a file.

use crate::document::Node;
use crate::model::COMPONENTS;
use crate::rules::objects::is_a;
use crate::rules::workload::Workload;
use crate::syntax::spelling::fold;

/// The kind of workload that `object` is, or is plainly meant to be.
pub(crate) fn kind_of(object: &Node<'_>) -> Option<&'static str> {
    let written = fold(object.text_at("kind").filter(|kind| is_a(object, "apps", kind))?);
    let mut kinds = COMPONENTS.iter().map(|component| component.workload_kind.kind());
    kinds.find(|kind| kind.as_bytes().eq_ignore_ascii_case(&written))
}

/// Nothing, unless `object` makes the operator's pods.
pub(crate) fn read(object: &Node<'_>) -> Option<Workload> {
    Workload::read(object, kind_of(object)?)
}

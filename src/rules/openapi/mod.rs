//! A CRD's structural schema, applied as the API server applies it.

mod effort;
mod fault;
mod format;
mod pattern;
mod prepare;
mod re2;
mod validate;

use serde_json::Value as Json;

use crate::document::Node;
use effort::Effort;
pub(super) use effort::weight;
pub(super) use fault::Fault;
use fault::Report;
use pattern::Patterns;
use prepare::Prepare;
use validate::Validate;

/// An `openAPIV3Schema`.
#[derive(Debug)]
pub(super) struct Schema {
    pub(super) json: Json,
    patterns: Patterns,
}

impl Schema {
    /// Fails, with the cause, on a pattern that Go refuses.
    pub(super) fn new(json: Json) -> Result<Self, String> {
        Ok(Self { patterns: Patterns::of(&json)?, json })
    }

    /// Reports each fault of `object`, for as long as `report` asks for more. A patch need not
    /// state what is required.
    pub(super) fn check(&self, object: &Node<'_>, is_patch: bool, report: Report<'_>) {
        let effort = &Effort::for_object(object);
        let mut prepare = Prepare { is_patch, effort, report };
        let stored = prepare.root(object, &self.json);
        let mut validate = Validate { is_patch, effort, patterns: &self.patterns, report };
        validate.value(&stored, &self.json, "");
        if let Some(fault) = effort.fault() {
            report(Fault::Invalid(fault.at(object.span)));
        }
    }
}

//! Warns of a change that a GitOps tool will not let stand.

use bootc_config::internal::edit::Change;
use bootc_config::internal::text::quote;
use bootc_config::{Code, Diagnostic};
use serde_json::Value;

use crate::api::elements;

/// One warning for each changed value of `old` and each manager that keeps applying it.
pub fn warnings(old: &Value, values: &[Change]) -> Vec<Diagnostic> {
    let mut warnings = Vec::new();
    for entry in elements(&old["metadata"]["managedFields"]) {
        let manager = entry["manager"].as_str().unwrap_or_default();
        // Argo CD applies on the client unless told otherwise, and reverts all the same.
        if entry["operation"] != "Apply" && manager != "argocd-controller" {
            continue;
        }
        let owns = |change: &&Change| {
            let spec = &entry["fieldsV1"]["f:spec"];
            change
                .path
                .split('.')
                .try_fold(spec, |fields, key| fields.get(format!("f:{key}")))
                .is_some()
        };
        warnings.extend(values.iter().filter(|change| change.is_change()).filter(owns).map(|change| {
            let message = format!("{} manages this field, and will revert it or report a conflict when it next applies", quote(manager));
            Diagnostic::warning(Code::Conflict, message)
                .path(format!("spec.{}", change.path))
                .help("make the same change in the manifest that it applies")
        }));
    }
    warnings
}

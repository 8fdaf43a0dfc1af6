//! Warns of a change that a GitOps tool will not let stand.

use bootc_config::internal::edit::Change;
use bootc_config::internal::text::quote;
use bootc_config::{Code, Diagnostic};

use crate::cluster::resource::Stored;

/// One warning for each changed value of `old` and each manager that keeps applying it.
pub fn warnings(old: &Stored, values: &[Change]) -> Vec<Diagnostic> {
    let mut warnings = Vec::new();
    for entry in old.metadata.managed_fields.iter().flatten() {
        let manager = entry.manager.as_deref().unwrap_or_default();
        // Argo CD applies on the client unless told otherwise, and reverts all the same.
        if entry.operation.as_deref() != Some("Apply") && manager != "argocd-controller" {
            continue;
        }
        let owns = |change: &&Change| {
            let mut keys = ["spec"].into_iter().chain(change.path.split('.'));
            entry
                .fields_v1
                .as_ref()
                .and_then(|all| keys.try_fold(&all.0, |fields, key| fields.get(format!("f:{key}"))))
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

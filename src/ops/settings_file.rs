//! Reads the policy's settings from a file.

use super::file::no_errors;
use crate::document::manifest;
use crate::model::PolicySettings;
use crate::report::{Code, Diagnostic, escape};

impl PolicySettings {
    /// Reads a YAML or JSON file that holds bare settings, or a `ClusterAdmissionPolicy`.
    pub fn from_file(file: &str, contents: &[u8]) -> Result<Self, Vec<Diagnostic>> {
        let mut settings = None;
        let mut other_kind = false;
        let found = manifest::read(file, contents, |_| false, &mut |document, findings| {
            let node = match document.text_at("kind") {
                Some("ClusterAdmissionPolicy") => {
                    document.get("spec").and_then(|spec| spec.get("settings"))
                }
                Some(_) => return other_kind = true,
                None if document.is_null() => return,
                None => Some(document),
            };
            if settings.replace(Self::read(node, findings)).is_some() {
                let fault = Diagnostic::error(
                    Code::InvalidValue,
                    "the file holds more than one set of settings",
                );
                findings.push(
                    fault.help("keep only those of the bootc-config policy").at(document.span),
                );
            }
        });
        no_errors(found)?;
        if settings.is_none() && other_kind {
            let message =
                format!("{} holds no ClusterAdmissionPolicy and no settings", escape(file, 1024));
            return Err(vec![
                Diagnostic::error(Code::Required, message)
                    .help("give the policy's manifest, or its bare settings"),
            ]);
        }
        Ok(settings.unwrap_or_default())
    }
}

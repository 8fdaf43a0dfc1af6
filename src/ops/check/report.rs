//! The result of a check.

use std::collections::BTreeSet;

use serde::Serialize;

use crate::model::Spec;
use crate::report::{Diagnostic, Findings, Location, MAX_DIAGNOSTICS, escape};
use crate::rules::objects::is_well_formed;

/// The result of a check. It serialises to what `bootc-config check --output json` prints.
///
/// ```
/// let text = "
/// apiVersion: v1
/// kind: Pod
/// ---
/// apiVersion: node.bootc.dev/v1alpha1
/// kind: BootcOperatorConfig
/// metadata: {name: cluster}
/// spec: {}
/// ";
/// let report = bootc_config::check(text, &Default::default());
/// assert!(report.valid && report.summary.skipped_kinds.contains("Pod"));
/// assert_eq!(report.configs[0].name, "cluster");
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// Whether no error was found.
    pub valid: bool,
    /// The configurations that have no fault of their own.
    pub configs: Vec<CheckedConfig>,
    /// Every error and warning, in the order of the input.
    pub diagnostics: Vec<Diagnostic>,
    /// What was read, and what was passed over.
    pub summary: Summary,
}

/// A configuration found in a file. See the example of [`Report`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct CheckedConfig {
    /// `metadata.name`.
    pub name: String,
    /// The file that holds it.
    pub file: String,
    /// Its settings, after defaults.
    pub spec: Spec,
}

/// What a check read, and what it passed over. See the example of [`Report`].
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Summary {
    /// Files that were checked.
    pub checked_files: usize,
    /// Files in folders that hold nothing of ours.
    pub skipped_files: usize,
    /// Objects of other kinds in the checked files.
    pub skipped_objects: usize,
    /// The first ten kinds among those objects.
    pub skipped_kinds: BTreeSet<String>,
    /// Whether a CRD has CEL rules, which a check does not run.
    pub skipped_cel: bool,
}

impl Summary {
    pub(super) fn skip(&mut self, kind: Option<&str>) {
        self.skipped_objects += 1;
        let is_new =
            |kind: &&str| self.skipped_kinds.len() < 10 && !self.skipped_kinds.contains(*kind);
        if let Some(kind) = kind.filter(is_new).filter(|kind| is_well_formed(kind)) {
            self.skipped_kinds.insert(escape(kind, 64));
        }
    }
}

#[doc(hidden)]
impl Report {
    /// The report of a check that could not start.
    pub fn failure(diagnostics: Vec<Diagnostic>) -> Self {
        Self { diagnostics, ..Self::default() }
    }

    /// One report for several clusters, within one bound on diagnostics.
    pub fn merge(reports: impl IntoIterator<Item = Self>) -> Self {
        let (mut all, mut findings) =
            (Self { valid: true, ..Self::default() }, Findings::default());
        // Clusters that share a base share its faults.
        let mut seen = BTreeSet::new();
        for Self { valid, configs, diagnostics, summary } in reports {
            all.valid &= valid;
            all.configs.extend(configs);
            for diagnostic in diagnostics {
                let is_past_counting = seen.len() > 4 * MAX_DIAGNOSTICS;
                let is_new = |at: &Location| seen.insert((at.path.clone(), diagnostic.to_string()));
                if is_past_counting || diagnostic.location.as_deref().is_none_or(is_new) {
                    findings.push(diagnostic);
                }
            }
            all.summary.checked_files += summary.checked_files;
            all.summary.skipped_files += summary.skipped_files;
            all.summary.skipped_objects += summary.skipped_objects;
            all.summary.skipped_cel |= summary.skipped_cel;
            all.summary.skipped_kinds =
                all.summary.skipped_kinds.union(&summary.skipped_kinds).take(10).cloned().collect();
        }
        Self { diagnostics: findings.into_vec(), ..all }
    }
}

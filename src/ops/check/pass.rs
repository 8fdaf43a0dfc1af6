//! One reading of a cluster's files, under what is known so far of its policy and CRD.

use std::cell::RefCell;

use super::cluster::Enforced;
use super::kustomize::{each_patch, inline_patches};
use super::relevance;
use super::report::{CheckedConfig, Summary};
use crate::document::Node;
use crate::document::manifest::Source;
use crate::model::Spec;
use crate::ops::file::First;
use crate::report::{Diagnostic, Findings};
use crate::rules::crd::Crd;
use crate::rules::{objects, policy};

/// How a file came to be checked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// The user named it, so it is read as strictly as kubectl would.
    Named,
    /// It was found in a folder, and counts only if it is ours.
    Found,
    /// A kustomization lists it as a patch. Its values count, but it is no configuration.
    Patch {
        /// Whether the patch's `target` names our kind.
        targets_us: bool,
    },
    /// A kustomization, which may hold patches.
    Kustomization,
}

#[derive(Debug, Default)]
pub(super) struct Pass {
    pub(super) enforced: Enforced,
    /// The policies and CRDs among the files.
    pub(super) learnt: Enforced,
    pub(super) first: First,
    pub(super) has_document: bool,
    /// The first file that was named, which is the one to blame if there is no document.
    pub(super) first_named: Option<String>,
    pub(super) configs: Vec<CheckedConfig>,
    pub(super) findings: Findings,
    pub(super) summary: Summary,
}

impl Pass {
    /// Checks a file, and says whether it held anything of ours or any fault.
    pub(super) fn add(&mut self, file: &str, contents: &[u8], role: Role) -> bool {
        let (held, found) = match Source::new(file, contents) {
            Err(fault) => (true, vec![fault]),
            Ok(source) => match role {
                Role::Named => self.manifests(&source),
                Role::Found => self.found(&source),
                _ => self.patches(&source, role, false),
            },
        };
        if role == Role::Named && self.first_named.is_none() {
            self.first_named = Some(file.into());
        }
        let matters = held || !found.is_empty();
        let is_checked = matters || role == Role::Named;
        *(if is_checked {
            &mut self.summary.checked_files
        } else {
            &mut self.summary.skipped_files
        }) += 1;
        self.has_document |=
            !found.is_empty() || role != Role::Named && !contents.trim_ascii().is_empty();
        found.into_iter().for_each(|diagnostic| self.findings.push(diagnostic));
        matters
    }

    fn found(&mut self, source: &Source<'_>) -> (bool, Vec<Diagnostic>) {
        if !relevance::is_ours(source) {
            return (false, Vec::new());
        }
        // A template counts for nothing, so it is tried aside first.
        let aside =
            || Self { enforced: self.enforced.clone(), ..Self::default() }.manifests(source).1;
        match source
            .text
            .contains("{{")
            .then(aside)
            .and_then(|found| relevance::as_template(source, &found))
        {
            Some(warning) => (true, vec![warning]),
            None => self.manifests(source),
        }
    }

    fn manifests(&mut self, source: &Source<'_>) -> (bool, Vec<Diagnostic>) {
        const APART: &str = "merge them into one; if they are for different clusters, check those apart, with --each or -k";
        let (mut held, summary) = (false, RefCell::new(&mut self.summary));
        let discard = |item: &Node<'_>| {
            let is_other =
                objects::is_irrelevant(item) && !Crd::is_ours(item) && !policy::is_ours(item);
            is_other.then(|| summary.borrow_mut().skip(item.text_at("kind"))).is_some()
        };
        let found = source.read(&discard, &mut |document, findings| {
            self.has_document |= !document.is_null();
            objects::each(document, findings, &mut |object, is_config, findings| {
                if !is_config && !self.learnt.learn(object, findings) {
                    return summary.borrow_mut().skip(object.text_at("kind"));
                }
                held = true;
                if !is_config || findings.is_full() {
                    return;
                }
                let errors = findings.errors();
                let judged = self.enforced.judge(object, false, findings);
                if let Some(name) = object
                    .name()
                    .filter(|_| findings.errors() == errors && !self.findings.is_full())
                {
                    self.configs.push(CheckedConfig {
                        name: name.into(),
                        file: source.file.into(),
                        spec: Spec::new(&judged.stated),
                    });
                }
                findings
                    .ok(self.first.or_refuse(object, source).map_err(|fault| fault.help(APART)));
            });
        });
        (held, found)
    }

    /// With `names`, the patches' metadata is judged too, as that of the objects that they become.
    pub(super) fn patches(
        &self,
        source: &Source<'_>,
        role: Role,
        names: bool,
    ) -> (bool, Vec<Diagnostic>) {
        let mut held = false;
        let mut judge = |object: &Node<'_>, findings: &mut Findings| {
            held = true;
            self.enforced.judge(object, true, findings);
            if names {
                self.enforced.judge_name(object, findings);
            }
        };
        let targets_us = role == Role::Patch { targets_us: true };
        let mut parses = false;
        let found = source.read(&|_| false, &mut |document, findings| {
            parses = true;
            match role {
                Role::Kustomization => inline_patches(source, document, findings, &mut judge),
                _ => [document]
                    .into_iter()
                    .chain(document.list_at("items"))
                    .for_each(|it| each_patch(it, targets_us, findings, &mut judge)),
            }
        });
        let is_ours = held
            || targets_us
            || parses && role == Role::Kustomization
            || !found.is_empty() && relevance::is_ours(source);
        (held, if is_ours { found } else { Vec::new() })
    }
}

//! One reading of a cluster's files, under what is known so far of its policy and CRD.

use std::cell::RefCell;
use std::path::{Path, PathBuf};

use super::cluster::Enforced;
use super::kustomize::inline_patches;
use super::nested::passed_through;
use super::patches::Patches;
use super::report::{CheckedConfig, Summary};
use super::target::{Aim, Target};
use super::{relevance, templates};
use crate::document::Node;
use crate::document::manifest::Source;
use crate::model::CommandLine;
use crate::ops::file::First;
use crate::ops::workloads;
use crate::report::{Code, Diagnostic, Findings, Location, Span};
use crate::rules::objects;
use crate::rules::workload::Workload;

/// How a file came to be checked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// The user named it, so it is read as strictly as kubectl would.
    Named,
    /// It was found in a folder, and counts only if it is ours.
    Found,
    /// A kustomization lists it as a patch. Its values count, but it is no configuration.
    Patch(Target),
}

/// A file to check.
#[derive(Debug)]
pub(crate) struct Input {
    pub(crate) name: String,
    /// If it is on disk.
    pub(crate) path: Option<PathBuf>,
    pub(crate) contents: Vec<u8>,
    pub(crate) role: Role,
}

impl Input {
    /// The place of its first character.
    pub(crate) fn start(&self) -> Option<Box<Location>> {
        start(&self.name, self.path.clone())
    }

    /// Records in each of `found` that this is its file.
    pub(super) fn claim(&self, found: &mut [Diagnostic]) {
        found
            .iter_mut()
            .flat_map(|it| &mut it.location)
            .for_each(|at| at.path.clone_from(&self.path));
    }
}

/// The place that stands for a whole file or folder.
pub(crate) fn start_of(path: &Path) -> Option<Box<Location>> {
    start(&path.to_string_lossy(), Some(path.into()))
}

fn start(file: &str, path: Option<PathBuf>) -> Option<Box<Location>> {
    let at = Source { file, text: "".into() }.locate(Span::default())?;
    Some(Box::new(Location { path, ..*at }))
}

#[derive(Debug, Default)]
pub(super) struct Pass {
    pub(super) enforced: Enforced,
    /// The policies and CRDs among the files.
    pub(super) learnt: Enforced,
    /// The user gave limits, so those among the files do not count.
    pub(super) has_given_limits: bool,
    pub(super) first: First,
    /// Those of the operator's workloads.
    pub(super) commands: Vec<CommandLine>,
    pub(super) has_document: bool,
    /// A patch, a template or a broken file may hide a configuration or a flag.
    pub(super) is_partial: bool,
    pub(super) configs: Vec<CheckedConfig>,
    pub(super) findings: Findings,
    pub(super) summary: Summary,
}

/// Whether a file held anything of ours, and what was found in it.
type Reading = (bool, Vec<Diagnostic>);

impl Pass {
    /// Checks a file, and says whether it held anything of ours or any fault.
    pub(super) fn add(&mut self, input: &Input) -> bool {
        let had_first = self.first.0.is_some();
        let (held, mut found) = match (Source::new(&input.name, &input.contents), input.role) {
            (Err(fault), _) => (true, vec![fault]),
            (Ok(source), Role::Named) => self.manifests(&source),
            (Ok(source), Role::Found) => self.found(&source),
            (Ok(source), Role::Patch(target)) => self.patch_file(&source, Some(target)),
        };
        input.claim(&mut found);
        if !had_first {
            let related = found.iter_mut().filter_map(|it| it.location.as_mut()?.related.as_mut());
            related
                .chain(self.first.0.as_mut().map(|(_, at)| at))
                .for_each(|at| at.path.clone_from(&input.path));
        }
        let matters = held || !found.is_empty();
        match matters || input.role == Role::Named {
            true => self.summary.checked_files += 1,
            false => self.summary.skipped_files += 1,
        }
        self.has_document |= !found.is_empty()
            || input.role != Role::Named && !input.contents.trim_ascii().is_empty();
        self.is_partial |= found.iter().any(|it| matches!(it.code, Code::Syntax | Code::TooLarge));
        found.into_iter().for_each(|diagnostic| self.findings.push(diagnostic));
        matters
    }

    fn found(&mut self, source: &Source<'_>) -> Reading {
        let is_manifest = relevance::is_ours(source);
        let read = |pass: &mut Self| {
            if is_manifest { pass.manifests(source) } else { pass.patch_file(source, None) }
        };
        // A template counts for nothing, so it is tried aside first.
        if source.text.contains("{{") {
            let (_, found) = read(&mut Self { enforced: self.enforced.clone(), ..Self::default() });
            if let Some(found) = templates::excuse(source, &found) {
                self.is_partial = true;
                return (true, found);
            }
        }
        read(self)
    }

    fn manifests(&mut self, source: &Source<'_>) -> Reading {
        let (mut held, summary) = (false, RefCell::new(std::mem::take(&mut self.summary)));
        let discard = |item: &Node<'_>| {
            let is_other = objects::is_irrelevant(item)
                && !relevance::concerns_us(item)
                && inline_patches(item).is_empty()
                && passed_through(item).is_none();
            is_other.then(|| summary.borrow_mut().skip(item.text_at("kind"))).is_some()
        };
        let found = source.read(&discard, &mut |document, findings| {
            self.has_document |= !document.is_null();
            objects::each(document, findings, &mut |object, is_config, findings| {
                if is_config {
                    self.config(object, source, findings);
                } else if !self.other(object, source, findings) {
                    return summary.borrow_mut().skip(object.text_at("kind"));
                }
                held = true;
            });
        });
        self.summary = summary.into_inner();
        (held, found)
    }

    fn config(&mut self, object: &Node<'_>, source: &Source<'_>, findings: &mut Findings) {
        const APART: &str = "merge them into one; if they are for different clusters, check those apart, with --each or -k";
        if findings.is_full() {
            return;
        }
        let errors = findings.errors();
        let spec = self.enforced.judge(object, false, findings);
        let is_sound = findings.errors() == errors && !self.findings.is_full();
        if let Some((name, spec)) = object.name().zip(spec).filter(|_| is_sound) {
            self.configs.push(CheckedConfig { name: name.into(), file: source.file.into(), spec });
        }
        findings.ok(self.first.or_refuse(object, source).map_err(|fault| fault.help(APART)));
    }

    /// Judges an object of another kind, and says whether it concerned us.
    fn other(&mut self, object: &Node<'_>, source: &Source<'_>, findings: &mut Findings) -> bool {
        if let Some((kind, Workload { command, .. })) =
            workloads::kind_of(object).zip(workloads::read(object))
        {
            self.enforced.judge_flags(object, kind, findings);
            self.commands.push(command);
            return true;
        }
        let mut patches = Patches::new(&self.enforced, source, false);
        patches.within(object, findings);
        self.is_partial |= patches.held;
        let mut learning = Findings::default();
        let is_learnt = self.learnt.learn(object, source, &mut learning);
        findings.shared.append(&mut learning.shared);
        let found = learning.into_vec().into_iter();
        found.filter(|it| it.is_error() || !self.has_given_limits).for_each(|it| findings.push(it));
        is_learnt || patches.held
    }

    fn patch_file(&mut self, source: &Source<'_>, target: Option<Target>) -> Reading {
        let (held, found) = self.patches(source, target, false);
        self.is_partial |= held;
        (held, found)
    }

    /// The patches in a file. With no `target`, nothing says that the file itself is one.
    pub(super) fn patches(
        &self,
        source: &Source<'_>,
        target: Option<Target>,
        is_origin: bool,
    ) -> Reading {
        let mut patches = Patches::new(&self.enforced, source, is_origin);
        let found = source.read(&|_| false, &mut |document, findings| {
            for object in [document].into_iter().chain(document.list_at("items")) {
                patches.within(object, findings);
            }
            if let Some(target) = target.or(document.list().map(|_| Target::default())) {
                patches.document(document, target, findings);
            }
        });
        let is_ours = |target: Target| {
            target.config == Aim::Certain
                || relevance::names_our_things(&source.text)
                || relevance::is_ours(source)
        };
        let counts = patches.held || !found.is_empty() && target.is_some_and(is_ours);
        (patches.held, if counts { found } else { Vec::new() })
    }
}

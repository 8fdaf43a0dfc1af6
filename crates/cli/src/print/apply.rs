//! What `apply` did, or why it did not.

use bootc_config::internal::edit::{Change, Edit};
use bootc_config::internal::text::faults_in;
use bootc_config::{Code, Diagnostic, Severity};
use serde::Serialize;

use super::shell::Aim;
use super::workloads::{command, remark};
use super::{escape, quote, rollout};
use crate::judge::apply::{Action, Effect};
use crate::snapshot::{Faults, KIND, Search, WorkloadRef};
use crate::write::config::{ATTEMPTS, Failure, Written};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Outcome {
    name: String,
    action: Action,
    dry_run: bool,
    values: Vec<Change>,
    /// The fields of a newer CRD that `--replace` left as they were.
    kept: Vec<String>,
    restart: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rollout: Option<rollout::Outcome>,
    pub diagnostics: Faults,
}

impl Outcome {
    /// `searches` has one for each component that the user is to restart.
    pub fn new(
        edit: &Edit,
        written: &Written,
        effect: Effect<'_>,
        searches: &[Search],
        aim: &Aim,
    ) -> Self {
        let name = escape(written.new.name(), 253);
        // The server has accepted the fields that we do not know, so they are no typos.
        let mut diagnostics = edit.warnings.clone();
        diagnostics.retain(|warning| warning.code != Code::UnknownField);
        if let Some(asked) = edit.name().filter(|asked| *asked != name) {
            let message =
                format!("the cluster's configuration is called \"{name}\", and keeps that name");
            let help = format!("to call it \"{asked}\", back it up, delete it and apply again");
            diagnostics.push(
                Diagnostic::warning(Code::NotRestored, message).path("metadata.name").help(help),
            );
        }
        // We print the restarts ourselves, and know the cluster better than the policy does.
        let is_relayed =
            |text: &&String| !matches!(faults_in(text)[..], [(Code::RestartRequired, _), ..]);
        let relayed = written.warnings.iter().filter(is_relayed);
        diagnostics.extend(
            relayed.map(|text| Diagnostic::warning(Code::ServerWarning, escape(text, 4096))),
        );
        diagnostics.extend(effect.contested.iter().map(|(manager, path)| {
            let message = format!("{} manages this field, and will revert it or report a conflict when it next applies", quote(manager));
            let warning = Diagnostic::warning(Code::Conflict, message).path(format!("spec.{path}"));
            warning.help("make the same change in the manifest that it applies")
        }));
        let mut restart = Vec::new();
        for search in searches {
            let (component, namespace) = (search.component, search.assumed_namespace().into());
            let usual = WorkloadRef { component, namespace, name: component.workload.into() };
            let all =
                search.workloads.iter().map(|it| &it.id).chain(search.failure().map(|_| &usual));
            restart.extend(all.map(|workload| command(aim, "rollout restart", workload)));
            diagnostics.extend(
                (!search.is_plain()).then(|| Diagnostic::warning(Code::Workloads, remark(search))),
            );
        }
        let kept = written.old.as_ref().map(|old| edit.kept(&old.json)).unwrap_or_default();
        let Effect { action, values, .. } = effect;
        Self {
            name,
            action,
            dry_run: written.is_dry_run,
            values,
            kept,
            restart,
            rollout: None,
            diagnostics,
        }
    }

    pub fn text(&self, aim: &Aim, namespace: Option<&str>) -> String {
        let Self { name, dry_run, .. } = self;
        let action = match self.action {
            Action::Created => "created",
            Action::Updated => "updated",
            Action::Unchanged => "unchanged",
        };
        let mut text =
            format!("{KIND} \"{name}\" {action}{}\n", if *dry_run { " (dry run)" } else { "" });
        for value in &self.values {
            let path = &value.path;
            let [old, new] = [&value.old, &value.new].map(|side| escape(&side.to_string(), 200));
            text += &match (value.is_change(), dry_run) {
                (false, _) => format!("  {path}: {new}\n"),
                (true, false) => format!("  {path}: {old} -> {new}\n"),
                (true, true) => format!("- {path}: {old}\n+ {path}: {new}\n"),
            };
        }
        if !self.kept.is_empty() {
            let kept = self.kept.join(", ");
            text += &format!(
                "Kept, as this release does not know them; --prune removes them: {kept}\n"
            );
        }
        if !self.restart.is_empty() {
            text += &format!(
                "Running pods {} the old values. To restart those that need it:\n  {}{}\nOr, with no checks:\n  {}\n",
                if *dry_run { "would keep" } else { "keep" },
                aim.ours("rollout"),
                namespace.map(|namespace| format!(" -n {namespace}")).unwrap_or_default(),
                self.restart.join("\n  ")
            );
        }
        text
    }
}

pub fn failure(failure: Failure, edit: &Edit, aim: &Aim) -> Faults {
    let conflict =
        |message: String, help: &str| Diagnostic::error(Code::Conflict, message).help(help);
    let advised =
        |faults: Faults, help: &str| faults.into_iter().map(|fault| fault.help(help)).collect();
    match failure {
        Failure::Diagnosed(faults) => faults,
        Failure::Terminating(name) => {
            let message =
                format!("\"{}\" is being deleted, so the change would be lost", escape(&name, 253));
            vec![conflict(message, "wait until its finalizers are done, then try again")]
        }
        Failure::GaveUp(reply) => {
            let cause =
                reply.unwrap_or("another configuration was created at the same moment".into());
            let help = "find what else is writing the configuration, then try again";
            vec![conflict(format!("gave up after {ATTEMPTS} attempts: {cause}"), help)]
        }
        Failure::WouldUndo(edits) => Vec::from_iter(edits.into_iter().map(|(path, theirs)| {
            let message =
                format!("someone set it to {} while this ran", escape(&theirs.to_string(), 200));
            conflict(message, "run this again to overwrite their value").path(escape(&path, 340))
        })),
        Failure::Denied(message) => {
            let is_refused = |it: &&Diagnostic| {
                it.code == Code::UnknownField && message.contains(&format!("\"{}\"", it.path))
            };
            let refused = edit
                .warnings
                .iter()
                .filter(is_refused)
                .map(|it| it.clone().severity(Severity::Error));
            refused.chain([Diagnostic::error(Code::Denied, &message)]).collect()
        }
        Failure::MayHaveWritten(faults) => advised(
            faults,
            "the write may or may not have been stored; run this again, which is safe",
        ),
        Failure::MayHaveCreated(faults) => {
            let help = format!(
                "a configuration may have been created. If another appeared meanwhile there are now two, and \
                 no workload can start: run `{}`, which says so and how to delete one, then run this again",
                aim.ours("doctor")
            );
            advised(faults, &help)
        }
    }
}

//! The flags in a manifest of one of bootc-operator's workloads.

use super::limits;
use crate::document::Node;
use crate::model::{COMPONENTS, CommandLine, PolicySettings};
use crate::report::{Diagnostic, Span};

/// A Deployment or a DaemonSet of bootc-operator.
pub(crate) struct Workload {
    pub(crate) command: CommandLine,
    /// The place of each of its words.
    spans: Vec<Span>,
}

impl Workload {
    /// Nothing, unless `object` is of this `kind` in the group `apps`, and makes the operator's pods.
    pub(crate) fn read(object: &Node<'_>, kind: &str) -> Option<Self> {
        let template = object.at(&["spec", "template"])?;
        let labels = template.at(&["metadata", "labels"])?;
        let component = COMPONENTS.iter().find(|component| {
            component.workload_kind.kind() == kind
                && component.is_labelled(|key| labels.text_at(key))
        })?;
        let containers = template.get("spec")?.list_at("containers");
        let named = containers.iter().map(|container| {
            let text = |word: &Node<'_>| word.text().map_or_else(|| word.describe(), Into::into);
            (container.text_at("name").unwrap_or_default(), words(container).map(text).collect())
        });
        let (index, command) = CommandLine::among(component, named.collect())?;
        Some(Self { command, spans: words(&containers[index]).map(|word| word.span).collect() })
    }

    /// The flags that Go would refuse or misread, and those that break a limit, each at its place.
    pub(crate) fn faults(&self, settings: &PolicySettings) -> Vec<Diagnostic> {
        let uses = self.command.flags().uses;
        let placed = |fault: Diagnostic| {
            let last = uses.iter().rfind(|(field, _)| field.path() == fault.path);
            let word = last.map(|(_, words)| self.command.program_start() + words.start);
            fault.at(word.map(|word| self.spans[word]).unwrap_or_default())
        };
        let breaches = limits::of_flags(&self.command, settings);
        self.command.broken_flags().into_iter().chain(breaches).map(placed).collect()
    }
}

fn words<'r, 'a>(container: &'r Node<'a>) -> impl Iterator<Item = &'r Node<'a>> {
    container.list_at("command").iter().chain(container.list_at("args"))
}

//! The flags in a manifest of one of bootc-operator's workloads.

use super::limits;
use crate::document::Node;
use crate::document::limits::MAX_INPUT_BYTES;
use crate::model::{COMPONENTS, CommandLine, PolicySettings};
use crate::report::Diagnostic;
#[cfg(feature = "manifest")]
use crate::report::Span;

/// A Deployment or a DaemonSet of bootc-operator.
pub(crate) struct Workload {
    pub(crate) command: CommandLine,
    /// The place of each of its words.
    #[cfg(feature = "manifest")]
    spans: Vec<Span>,
}

impl Workload {
    /// Whether an object of this `kind`, in the group `apps`, can be one.
    pub(crate) fn is_kind(kind: &str) -> bool {
        COMPONENTS.iter().any(|component| component.workload_kind.kind() == kind)
    }

    /// Nothing, unless `object` is of this `kind` in the group `apps`, and makes the operator's pods.
    pub(crate) fn read(object: &Node<'_>, kind: &str) -> Option<Self> {
        let template = object.at(&["spec", "template"]).filter(|_| Self::is_kind(kind))?;
        let labels = template.at(&["metadata", "labels"])?;
        let component = COMPONENTS.iter().find(|it| it.is_labelled(|key| labels.text_at(key)))?;
        let containers = template.get("spec")?.list_at("containers");
        // Only aliases can come to more than the input, and no API server would take the result.
        let (mut named, mut room) = (Vec::new(), MAX_INPUT_BYTES);
        for container in containers {
            let mut texts = Vec::new();
            for word in words(container) {
                let text = word.text().map_or_else(|| word.describe(), Into::into);
                room = room.checked_sub(text.len())?;
                texts.push(text);
            }
            named.push((container.text_at("name").unwrap_or_default(), texts));
        }
        let (index, mut command) = CommandLine::among(component, named)?;
        let mut env = Vec::new();
        for variable in containers[index].list_at("env") {
            let value = match (variable.get("valueFrom"), variable.get("value")) {
                (None, None) => Some(""),
                (None, Some(value)) => value.text(),
                (Some(_), _) => None,
            };
            env.push((variable.text_at("name").unwrap_or_default(), value));
        }
        command.expand(&env);
        Some(Self {
            command,
            #[cfg(feature = "manifest")]
            spans: words(&containers[index]).map(|word| word.span).collect(),
        })
    }

    /// The flags that Go would refuse or misread, and those that break a limit, each at its place.
    #[cfg(feature = "manifest")]
    pub(crate) fn faults(&self, settings: &PolicySettings) -> Vec<Diagnostic> {
        let spans = &self.spans[self.command.program_start()..];
        let mut found = faults(&self.command, settings);
        for fault in &mut found {
            let mut starts = 0..spans.len();
            let start =
                starts.find(|at| [1, 2].map(|n| Span::new(*at, at + n)).contains(&fault.span));
            fault.span = start.map(|start| spans[start]).unwrap_or_default();
        }
        found
    }

    /// The faults that `stored` does not have, so that an old flag never blocks a restart.
    pub(crate) fn new_faults(
        &self,
        stored: Option<&Self>,
        settings: &PolicySettings,
    ) -> Vec<Diagnostic> {
        let mut found = Vec::new();
        // First as written, and then as Go reads it. Mending or moving a misread flag brings the
        // flags behind it into force, though their text stays the same.
        for is_cut in [false, true] {
            let faults_of = |workload: &Self| {
                let cut = is_cut.then(|| workload.command.cut_at_misread()).flatten();
                faults(cut.as_ref().unwrap_or(&workload.command), settings)
            };
            let old = stored.map(faults_of).unwrap_or_default();
            for fault in faults_of(self) {
                let is_same = |other: &Diagnostic| other.message == fault.message;
                if !old.iter().any(is_same) && !found.iter().any(is_same) {
                    found.push(fault);
                }
            }
        }
        found
    }
}

fn faults(command: &CommandLine, settings: &PolicySettings) -> Vec<Diagnostic> {
    let mut found = command.broken_flags();
    found.append(&mut limits::of_flags(command, settings));
    found
}

fn words<'r, 'a>(container: &'r Node<'a>) -> impl Iterator<Item = &'r Node<'a>> {
    container.list_at("command").iter().chain(container.list_at("args"))
}

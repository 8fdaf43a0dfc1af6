//! The deployed limits, and whether a value from any source breaks one. The policy judges only what
//! changes, so what was there before its settings may break them.

use bootc_config::internal::installed::{breaches, limits, pod_breaches};
use bootc_config::{Code, Diagnostic, PolicySettings};

use super::{Check, Finding, Status};
use crate::snapshot::{Faults, Search, Snapshot, Stored};

#[derive(Clone, Copy)]
pub enum Whose {
    Deployed,
    Given,
}

pub enum Fact<'s> {
    Deployed(Vec<String>),
    /// The deployed limits, if there are any, and those of the file.
    Differ(Option<Vec<String>>, Vec<String>),
    Kept(Whose),
    BrokenByResource(Whose, &'s Stored, Faults),
    /// By a flag or a default.
    BrokenInPods(Whose, Faults),
    NewerFieldsDenied(Whose, Faults),
    /// A variable or a script sets these flags.
    Unjudged(Faults),
}

fn found(status: Status, check: Check, fact: Fact<'_>) -> Finding<'_> {
    status.of(check, super::Fact::Limits(fact))
}

pub fn findings<'s>(cluster: &'s Snapshot, proposed: Option<&PolicySettings>) -> Vec<Finding<'s>> {
    // Beside a policy that denies, one in monitor mode is only a trial.
    let any_denies = cluster.guards.settings().any(|(_, denies)| denies);
    let mut deployed: Vec<&PolicySettings> = Vec::new();
    for (settings, _) in cluster.guards.settings().filter(|(_, denies)| *denies == any_denies) {
        deployed.extend(settings.as_ref().ok().filter(|settings| !deployed.contains(settings)));
    }
    let unread = cluster.guards.unread().next().filter(|_| deployed.is_empty());
    let given = proposed.map(limits);
    let shown = |settings: &&PolicySettings| match (limits(settings), &given) {
        (deployed, Some(given)) if deployed != *given => {
            found(Status::Warning, Check::Limits, Fact::Differ(Some(deployed), given.clone()))
        }
        (deployed, _) => found(Status::Ok, Check::Limits, Fact::Deployed(deployed)),
    };
    let mut all: Vec<_> = deployed.iter().map(shown).collect();
    match (unread, given) {
        (Some(unread), _) => all.push(Finding::unknown(Check::Limits, unread)),
        (None, Some(given)) if deployed.is_empty() => {
            all.push(found(Status::Warning, Check::Limits, Fact::Differ(None, given)));
        }
        _ => {}
    }
    match (&cluster.configs, proposed, unread) {
        (Err(_), ..) => {}
        (Ok(stored), Some(proposed), _) => {
            all.extend(broken(cluster, stored, proposed, Whose::Given))
        }
        (Ok(_), None, Some(unread)) => all.push(Finding::unknown(Check::Settings, unread)),
        (Ok(stored), None, None) => {
            all.extend(deployed.iter().flat_map(|it| broken(cluster, stored, it, Whose::Deployed)));
        }
    }
    all
}

fn broken<'s>(
    cluster: &Snapshot,
    stored: &'s [Stored],
    settings: &PolicySettings,
    whose: Whose,
) -> Vec<Finding<'s>> {
    let mut all = vec![found(Status::Ok, Check::Settings, Fact::Kept(whose))];
    let mut add = |status, faults: Faults, fact: &dyn Fn(Faults) -> Fact<'s>| {
        all.extend((!faults.is_empty()).then(|| found(status, Check::Settings, fact(faults))));
    };
    for object in stored {
        let is_newer = |fault: &Diagnostic| fault.code == Code::UnknownField;
        let (newer, broken) = breaches(&object.json, settings).into_iter().partition(is_newer);
        add(Status::Fault, broken, &|faults| Fact::BrokenByResource(whose, object, faults));
        add(Status::Warning, newer, &|faults| Fact::NewerFieldsDenied(whose, faults));
    }
    // A workload that was not seen may have any flag, which may break a limit or replace a default.
    let unseen = cluster.searches.iter().find_map(Search::failure);
    let commands: Vec<_> =
        cluster.workloads().map(|workload| &workload.template.expanded).collect();
    let in_pods = pod_breaches(&commands, stored.is_empty() && unseen.is_none(), settings);
    let (in_pods, unreadable) = in_pods.into_iter().partition(Diagnostic::is_error);
    add(Status::Fault, in_pods, &|faults| Fact::BrokenInPods(whose, faults));
    add(Status::Unknown, unreadable, &Fact::Unjudged);
    all.extend(unseen.map(|unread| Finding::unknown(Check::Settings, unread)));
    all
}

//! Makes sure that a new pod could start, within the deployed limits.

use bootc_config::Diagnostic;
use bootc_config::internal::installed::broken_limits;

use super::Fault;
use crate::judge::expected::Loadable;
use crate::judge::survey::Survey;
use crate::snapshot::{Faults, Search, Snapshot, Unread, Workload};

/// A cluster in which a restart can do no harm to the new pods.
pub struct Plan<'s> {
    /// The controllers come first.
    pub surveys: Vec<Survey<'s>>,
    pub caveats: Vec<Caveat<'s>>,
}

/// What the user should know, though it stops nothing.
pub enum Caveat<'s> {
    /// Not exactly one workload was found in a full search.
    Search(&'s Search),
    UnreadCrd(&'s Unread),
    UnreadNodes(&'s Unread),
    /// The policies could not be read, or hold bad settings, or a flag's value is not in sight.
    UnreadLimits(Faults),
    /// The values break limits that are only being monitored.
    Monitored(Faults),
}

impl<'s> Plan<'s> {
    pub fn of(cluster: &'s Snapshot) -> Result<Self, Fault<'s>> {
        let loadable = Loadable::of(cluster);
        let mut faults = loadable.as_ref().err().cloned().unwrap_or_default();
        let mut unread: Vec<_> = cluster.searches.iter().filter_map(Search::failure).collect();
        for workload in cluster.workloads() {
            faults.extend(workload.template.expanded.broken_flags());
            unread.extend(workload.pods.as_ref().err());
            unread.extend(workload.access.as_ref().and_then(|it| it.missing.as_ref().err()));
        }
        // An account may lack the rights for these. Any other failure to read them is a reason to try again.
        let (crd, nodes) = (cluster.definition.as_ref().err(), cluster.nodes.as_ref().err());
        let optional = crd.into_iter().chain(nodes).chain(cluster.guards.unread());
        unread.extend(optional.filter(|unread| !unread.is_forbidden()));
        for fault in unread.into_iter().flat_map(Unread::faults) {
            if !faults.contains(fault) {
                faults.push(fault.clone());
            }
        }
        let Some(loadable) = loadable.ok().filter(|_| faults.is_empty()) else {
            return Err(Fault::Diagnosed(faults));
        };
        cluster.workloads().next().ok_or(Fault::NoWorkload)?;
        let denied = |it: &'s Workload| {
            Some(Fault::MayNotList(it, it.access.as_ref().filter(|access| access.is_denied())?))
        };
        cluster.workloads().find_map(denied).map_or(Ok(()), Err)?;

        let searches = cluster.searches.iter().filter(|search| !search.is_plain());
        let mut caveats: Vec<_> = searches.map(Caveat::Search).collect();
        caveats.extend(crd.map(Caveat::UnreadCrd));
        caveats.extend(nodes.filter(|it| it.is_forbidden()).map(Caveat::UnreadNodes));
        caveats.extend(
            cluster.guards.unread().next().map(|it| Caveat::UnreadLimits(it.faults().into())),
        );
        let commands: Vec<_> = cluster.workloads().map(|it| &it.template.expanded).collect();
        let stored = loadable.stored.map(|stored| &stored.json);
        for (settings, denies) in cluster.guards.settings() {
            match settings.as_ref().map(|settings| broken_limits(stored, &commands, settings)) {
                Ok(breaches) if breaches.is_empty() => {}
                Ok(breaches) if !breaches.iter().any(Diagnostic::is_error) => {
                    caveats.push(Caveat::UnreadLimits(breaches))
                }
                Ok(breaches) if denies => return Err(Fault::Limits(breaches)),
                Ok(breaches) => caveats.push(Caveat::Monitored(breaches)),
                Err(faults) => caveats.push(Caveat::UnreadLimits(faults.clone())),
            }
        }
        let survey =
            |it: &'s Workload| Survey::new(cluster, it, loadable.expected(&it.template.command));
        Ok(Self { surveys: cluster.workloads().map(survey).collect(), caveats })
    }
}

//! Workloads and accounts, in words and in commands.

use std::fmt;

use super::escape;
use super::shell::{Aim, word};
use crate::snapshot::{Access, CRD_NAME, Component, Search, WorkloadRef};

impl fmt::Display for WorkloadRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (name, namespace) = (escape(&self.name, 253), escape(&self.namespace, 63));
        write!(f, "{}/{name} in {namespace}", self.component.workload_kind)
    }
}

/// kubectl's `verb`, aimed at `workload`.
pub fn command(
    aim: &Aim,
    verb: &str,
    WorkloadRef { component, namespace, name }: &WorkloadRef,
) -> String {
    format!(
        "{} -n {} {verb} {}/{}",
        aim.kubectl(),
        word(namespace),
        component.workload_kind,
        word(name)
    )
}

/// For a search that did not find exactly one workload, or did not look everywhere.
pub fn remark(search: &Search) -> String {
    let Component { key, workload_kind, workload, .. } = search.component;
    let names: Vec<_> = search.workloads.iter().map(|workload| workload.id.to_string()).collect();
    match (&search.obstacle, names.len()) {
        (None, 0) => {
            format!(
                "the {key} is not deployed in {}",
                search.namespace.as_deref().unwrap_or("any namespace")
            )
        }
        (None, count) => format!("the {key} is installed {count} times: {}", names.join(", ")),
        (Some(unread), count) => {
            let usual = format!("{workload_kind}/{workload} in {}", search.assumed_namespace());
            let assumed = if count == 0 { usual } else { names.join(", ") };
            let cause = unread.faults().first().map_or("", |fault| &fault.message);
            format!("assumed that the {key} is {assumed}, as the search for it failed: {cause}")
        }
    }
}

/// `namespace:account`, as a word of a command.
pub fn who(access: &Access) -> String {
    word(format!("{}:{}", access.namespace, access.account))
}

/// The command that grants what is needed.
pub fn grant(aim: &Aim, access: &Access) -> String {
    // Names of its own, so that it never fights the chart over an object.
    let (kubectl, role) = (aim.kubectl(), format!("bootc-config-{}", access.needed.join("-")));
    let binding = word(format!("{role}-{}-{}", access.namespace, access.account));
    let (who, apply) = (who(access), format!("--dry-run=client -o yaml | {kubectl} apply -f -"));
    format!(
        "{kubectl} create clusterrole {role} --verb {} --resource {CRD_NAME} {apply} && \
         {kubectl} create clusterrolebinding {binding} --clusterrole {role} --serviceaccount {who} {apply}",
        access.needed.join(",")
    )
}

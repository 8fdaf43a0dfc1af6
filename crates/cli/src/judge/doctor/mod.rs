//! `doctor`'s checks. Each gives findings, and is as bad as the worst of them.

pub mod limits;
pub mod pods;
pub mod policy;
pub mod probe;
pub mod resource;
pub mod workloads;

use bootc_config::PolicySettings;

use super::Exit;
use crate::snapshot::{Access, Component, DAEMON, Faults, Snapshot, Unread, Workload};

/// Every check, in the order of the report.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Check {
    Crd,
    Singleton,
    Values,
    Limits,
    Settings,
    Status,
    Workloads,
    Images,
    ControllerAccess,
    ControllerFlags,
    ControllerPods,
    DaemonAccess,
    DaemonFlags,
    DaemonPods,
    RolloutJob,
    PolicyServerAccess,
    AuditScannerAccess,
    Policy,
    Enforcement,
}

impl Check {
    /// The checks of a component's access, flags and pods.
    pub fn of(component: &Component) -> [Self; 3] {
        match component == DAEMON {
            true => [Self::DaemonAccess, Self::DaemonFlags, Self::DaemonPods],
            false => [Self::ControllerAccess, Self::ControllerFlags, Self::ControllerPods],
        }
    }
}

/// From the best to the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Ok,
    /// The check could not be made.
    Unknown,
    Warning,
    Fault,
}

pub struct Finding<'s> {
    pub check: Check,
    pub status: Status,
    pub fact: Fact<'s>,
    pub remarks: Vec<Remark<'s>>,
}

/// What was found.
pub enum Fact<'s> {
    Unread(Faults),
    Access(&'s Access),
    Resource(resource::Fact<'s>),
    Limits(limits::Fact<'s>),
    Workloads(workloads::Fact<'s>),
    Pods(pods::Fact<'s>),
    Policy(policy::Fact<'s>),
    Probe(probe::Fact<'s>),
}

/// What qualifies a finding.
pub enum Remark<'s> {
    NoWorkloadSeen,
    NoPolicyServerSeen,
    NothingToCompare,
    /// It is about this one of several.
    Of(&'s Workload),
}

/// What the user asked, beyond where to look.
#[derive(Default)]
pub struct Options {
    /// To judge by, in place of the deployed settings.
    pub proposed: Option<PolicySettings>,
    /// The components whose account the user named.
    pub named_accounts: Vec<&'static Component>,
    pub skip: Vec<Check>,
}

impl Status {
    fn of(self, check: Check, fact: Fact<'_>) -> Finding<'_> {
        Finding { check, status: self, fact, remarks: Vec::new() }
    }
}

impl<'s> Finding<'s> {
    fn unknown(check: Check, unread: &Unread) -> Self {
        Status::Unknown.of(check, Fact::Unread(unread.faults().to_vec()))
    }

    fn of_access(check: Check, access: &'s Access) -> Self {
        match &access.missing {
            Err(unread) => Self::unknown(check, unread),
            Ok(_) if access.is_denied() => Status::Fault.of(check, Fact::Access(access)),
            Ok(_) => Status::Ok.of(check, Fact::Access(access)),
        }
    }

    fn remark(mut self, remark: Remark<'s>) -> Self {
        self.remarks.push(remark);
        self
    }

    /// A finding that rests on something which could not be read is evidence of nothing, good or bad.
    fn unknown_if(self, is_unread: bool) -> Self {
        Self { status: if is_unread { Status::Unknown } else { self.status }, ..self }
    }
}

/// In the order of the checks, and within each the worst first.
pub fn findings<'s>(cluster: &'s Snapshot, options: &Options) -> Vec<Finding<'s>> {
    let mut all = resource::findings(cluster);
    all.extend(limits::findings(cluster, options.proposed.as_ref()));
    all.extend(workloads::findings(cluster, options));
    all.extend(policy::findings(&cluster.guards));
    all.retain(|finding| !options.skip.contains(&finding.check));
    all.sort_by_key(|finding| (finding.check, std::cmp::Reverse(finding.status)));
    all
}

pub fn exit(findings: &[Finding<'_>], deny_warnings: bool) -> Exit {
    let any = |status| findings.iter().any(|finding| finding.status == status);
    match () {
        () if any(Status::Fault) || deny_warnings && any(Status::Warning) => Exit::Fault,
        () if any(Status::Unknown) => Exit::CouldNotRun,
        () => Exit::Fine,
    }
}

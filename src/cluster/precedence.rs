//! Whether a flag or the resource wins. It is bootc-operator's choice, and this is the one place
//! that tells which it made.

use crate::rules::crd::Crd;

/// What a workload runs with when its flag and the resource disagree.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Precedence {
    /// Under `exec`, and under the operator's own loader in the design that we implement.
    FlagWins,
    /// Under the operator's later designs.
    ResourceWins,
}

impl Precedence {
    /// The order under the installed CRD. An operator that has no CRD has no loader either, so only
    /// flags reach it.
    pub fn under(crd: Option<&Crd>) -> Self {
        if crd.is_none_or(Crd::is_implemented) { Self::FlagWins } else { Self::ResourceWins }
    }
}

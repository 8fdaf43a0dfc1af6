//! The core's rules, run natively.

mod admission;
mod diagnostics;
mod edit;
mod go;
mod installed;
mod layout;
mod limits;
mod properties;
mod reading;
mod schemas;
mod settings;
mod stored;
mod tables;
mod workloads;

use bootc_config::{Diagnostic, PolicySettings, Report};
use bootc_config_testkit::{HEAD, with_period};

fn check(text: impl AsRef<[u8]>) -> Report {
    let mut checker = bootc_config::Checker::new(PolicySettings::default());
    checker.add("a.yaml", text.as_ref());
    checker.finish()
}

#[track_caller]
fn only(report: Report) -> Diagnostic {
    assert_eq!(report.diagnostics.len(), 1, "{:#?}", report.diagnostics);
    report.diagnostics.into_iter().next().unwrap()
}

#[track_caller]
fn period(report: &Report) -> u32 {
    assert!(report.valid, "{:#?}", report.diagnostics);
    report.configs[0].spec.daemon.status_poll_period_seconds.seconds()
}

fn place(diagnostic: &Diagnostic) -> (usize, usize) {
    diagnostic.location.as_ref().map(|at| (at.line, at.column)).unwrap()
}

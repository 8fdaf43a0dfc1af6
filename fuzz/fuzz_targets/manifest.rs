#![no_main]

use bootc_config::internal::check::{Role, Target, fixed};
use bootc_config::internal::edit::Edit;
use bootc_config::internal::files::config_in_file;
use bootc_config::{Checker, Code, PolicySettings, Report};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut checker = Checker::new(PolicySettings::default());
    checker.add("a", bytes);
    let report = checker.finish();
    for found in &report.diagnostics {
        let (excerpt, marked) = found.location.clone().map(|at| at.excerpt).unwrap_or_default();
        assert!(
            !format!("{found}{excerpt}").contains(char::is_control)
                && excerpt.get(marked).is_some()
        );
    }
    // What passes the check must load, and must apply.
    let is_judged = |code| !matches!(code, Code::NoInput | Code::NotRendered);
    if report.valid && report.diagnostics.iter().all(|found| is_judged(found.code)) {
        assert_eq!(config_in_file("a", bytes).unwrap().iter().count(), report.configs.len());
    }
    // A fix may leave other faults, but never makes a file unreadable.
    let is_broken =
        |report: &Report| report.diagnostics.iter().any(|found| found.code == Code::Syntax);
    for role in [Role::Named, Role::Found, Role::Patch(Target::CONFIG)] {
        let check = |bytes: Vec<u8>| {
            let mut checker = Checker::new(PolicySettings::default());
            checker.add_as(role, "a", bytes);
            checker.finish()
        };
        let before = check(bytes.into());
        assert!(is_broken(&before) || !is_broken(&check(fixed(bytes, &before.diagnostics))));
    }
    let mut edit = Edit::default();
    if edit.read_file("a", bytes).is_ok() {
        edit.onto(None).unwrap();
    }
});

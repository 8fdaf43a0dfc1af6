#![no_main]

use bootc_config::internal::edit::{Edit};
use bootc_config::internal::files::{config_in_file};
use bootc_config::{Checker, PolicySettings};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut checker = Checker::new(PolicySettings::default());
    checker.add("a", bytes);
    let report = checker.finish();
    for found in &report.diagnostics {
        let (excerpt, marked) = &found.location.as_ref().unwrap().excerpt;
        assert!(
            !format!("{found}{excerpt}").contains(char::is_control)
                && excerpt.get(marked.clone()).is_some()
        );
    }
    // What passes the check must load, and must apply.
    if report.valid {
        assert_eq!(config_in_file("a", bytes).unwrap().iter().count(), report.configs.len());
    }
    let mut edit = Edit::default();
    if edit.read_file("a", bytes).is_ok() {
        edit.onto(None).unwrap();
    }
});

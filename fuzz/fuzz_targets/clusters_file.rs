#![no_main]

mod folder;

use bootc_config::internal::check::Fixing;
use folder::{CONFIG, Folder};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let folder = Folder::new([
        (".bootc-config.yaml", bytes),
        ("lab/a.yaml", CONFIG),
        ("lab/kustomization.yaml", b"resources: [a.yaml]"),
        ("values.yaml", b"settings: {requiredName: b}"),
    ]);
    // The list is either refused, or gives verdicts that the whole agrees with.
    match folder.check(Fixing::Off) {
        Ok(outcome) => {
            assert!(!outcome.clusters.is_empty());
            assert_eq!(outcome.report.valid, outcome.clusters.iter().all(|it| it.valid));
        }
        Err(faults) => assert!(faults.iter().any(|fault| fault.is_error())),
    }
});

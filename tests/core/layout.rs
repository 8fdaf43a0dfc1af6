//! Imports in the core and in the command line run one way.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use bootc_config_testkit::root;

const STAGES: [&str; 7] = ["report", "syntax", "document", "model", "rules", "cluster", "ops"];

fn entries(folder: &Path) -> Vec<PathBuf> {
    folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect()
}

fn stem(path: &Path) -> String {
    path.file_stem().unwrap().to_str().unwrap().into()
}

/// The text of a file, or of all of a folder, less the unit tests.
fn source(path: &Path) -> String {
    match () {
        () if ["tests", "fixtures", "simulation"].contains(&&*stem(path)) => String::new(),
        () if path.is_dir() => entries(path).iter().map(|path| source(path)).collect(),
        () => std::fs::read_to_string(path).unwrap(),
    }
}

/// The name after each `prefix` there.
fn imports(path: &Path, prefix: &str) -> Vec<String> {
    let text = source(path);
    let names = |rest: &str| -> Vec<String> {
        let word = |text: &str| {
            text.trim().chars().take_while(|c| c.is_alphanumeric() || *c == '_').collect()
        };
        match rest.strip_prefix('{') {
            Some(group) => group.split('}').next().unwrap().split(',').map(word).collect(),
            None => vec![word(rest)],
        }
    };
    text.split(prefix).skip(1).flat_map(names).collect()
}

#[rstest::rstest]
#[case::the_core("src", &STAGES, ["internal", "lib"])]
#[case::the_command_line("crates/cli/src", &["snapshot", "read", "judge", "write", "print", "commands"], ["lib", "main"])]
fn each_stage_imports_only_those_before_it(
    #[case] folder: &str,
    #[case] stages: &[&str],
    #[case] others: [&str; 2],
) {
    let mut found: Vec<_> = entries(&root().join(folder)).iter().map(|path| stem(path)).collect();
    found.retain(|name| !stages.contains(&&**name));
    found.sort();
    assert_eq!(found, others);
    for (index, stage) in stages.iter().enumerate() {
        let used = imports(&root().join(folder).join(stage), "crate::");
        assert_eq!(used.is_empty(), index == 0);
        // A nested module has no shorter way to the rest of its own stage. The next test covers that.
        assert!(used.iter().all(|name| stages[..=index].contains(&&**name)), "{stage}: {used:?}");
    }
}

#[test]
fn judging_does_no_io_reads_no_clock_and_words_no_message() {
    let source = source(&root().join("crates/cli/src/judge"));
    let io = [
        "async",
        "crate::read",
        "std::fs",
        "std::io",
        "std::env",
        "std::process",
        "tokio",
        "print",
    ];
    let (clocks, words) =
        (["Instant", "SystemTime", "now()"], ["::error(", "::warning(", ".help(", "Display"]);
    for forbidden in io.iter().chain(&clocks).chain(&words) {
        assert!(source.contains("fn next_step") && !source.contains(forbidden), "{forbidden}");
    }
}

#[test]
fn the_files_of_a_folder_import_each_other_in_no_cycle() {
    for folder in STAGES.iter().chain(&["document/manifest", "ops/check"]) {
        let files = entries(&root().join("src").join(folder)).into_iter();
        let siblings = |path: &Path| {
            imports(
                path,
                &if path.is_dir() { format!("crate::{folder}::") } else { "super::".into() },
            )
        };
        let mut left: BTreeMap<_, _> = files.map(|path| (stem(&path), siblings(&path))).collect();
        // Anything else would be an item of `mod.rs`, which imports the files in its turn.
        let is_file =
            |name: &String| name != "mod" && !root().join("src").join(folder).join(name).is_dir();
        assert!(
            left.iter()
                .all(|(name, used)| !is_file(name)
                    || used.iter().all(|name| left.contains_key(name))),
            "{folder}: {left:?}"
        );
        while let Some(leaf) =
            left.iter().find(|(_, used)| !used.iter().any(|name| left.contains_key(name)))
        {
            left.remove(&leaf.0.clone());
        }
        assert!(left.is_empty(), "a cycle in {folder}: {left:?}");
    }
}

/// The policy's settings name the bounds of a period by its key alone.
#[test]
fn no_two_periods_share_a_key() {
    let periods =
        || bootc_config::internal::resource::FIELDS.iter().filter(|field| field.is_period());
    assert!(periods().all(|field| periods().filter(|other| other.key == field.key).count() == 1));
}

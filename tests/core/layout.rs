//! Imports in the core run one way.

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

/// The name after each `prefix` in a file, or in all of a folder.
fn imports(path: &Path, prefix: &str) -> Vec<String> {
    if path.is_dir() {
        return entries(path).iter().flat_map(|path| imports(path, prefix)).collect();
    }
    let text = std::fs::read_to_string(path).unwrap();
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

#[test]
fn each_stage_imports_only_those_before_it() {
    let mut found: Vec<_> = entries(&root().join("src")).iter().map(|path| stem(path)).collect();
    found.retain(|name| !STAGES.contains(&&**name));
    found.sort();
    assert_eq!(found, ["internal", "lib"]);
    for (index, stage) in STAGES.iter().enumerate() {
        let used = imports(&root().join("src").join(stage), "crate::");
        assert_eq!(used.is_empty(), index == 0);
        // A nested module has no shorter way to the rest of its own stage. The next test covers that.
        assert!(used.iter().all(|name| STAGES[..=index].contains(&&**name)), "{stage}: {used:?}");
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

//! The size of each thing that is shipped.

use bootc_config_testkit::{Run, root, shell};

use crate::row;

fn at_most(work: &str, size: u64, unit: &str, goal: u64) {
    row(work, &format!("{size} {unit}"), &format!("at most {goal}"), size <= goal);
}

pub fn run() {
    let bytes = |file: &str| root().join(file).metadata().unwrap().len();
    at_most("The static binary", bytes("target/release/bootc-config"), "bytes", 8_000_000);
    at_most("The JavaScript package's module", bytes("pkg/bindings_bg.wasm"), "bytes", 900_000);
    at_most("`policy.wasm`", bytes("policy.wasm"), "bytes", 150_000);
    println!("| Rego's module | {} bytes | | |", bytes("target/rego.wasm"));
    let words = shell("cat README.md docs/*.md").ok().stdout.split_whitespace().count();
    at_most("The README and docs/", words as u64, "words", 8_500);
}

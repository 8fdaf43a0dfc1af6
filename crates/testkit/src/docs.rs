//! Runs the manual's transcripts: each `console` block, with `$ ` before a command.

use std::path::PathBuf;

use crate::{Run, root, shell};

/// The README and every page in `docs`, with its text.
pub fn pages() -> Vec<(PathBuf, String)> {
    let docs = root().join("docs").read_dir().unwrap().map(|entry| entry.unwrap().path());
    docs.chain([root().join("README.md")])
        .map(|path| (path.clone(), std::fs::read_to_string(path).unwrap()))
        .collect()
}

/// The fenced blocks of one language.
pub fn blocks<'a>(text: &'a str, language: &str) -> Vec<&'a str> {
    text.split("```")
        .skip(1)
        .step_by(2)
        .filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n'))
        .collect()
}

/// Asserts that each `wanted` command prints what follows it, and returns how many ran.
pub fn run_transcripts(wanted: fn(&str) -> bool) -> usize {
    let mut ran = 0;
    for (page, text) in pages() {
        for block in blocks(&text, "console") {
            for step in format!("\n{block}").split("\n$ ").skip(1) {
                let step = step.replace("\\\n", "");
                let (command, expected) = step.split_once('\n').unwrap_or((&step, ""));
                if wanted(command) {
                    let output = shell(command).run();
                    assert_eq!(
                        output.stdout.trim(),
                        expected.trim(),
                        "{}: {command}\n{}",
                        page.display(),
                        output.stderr
                    );
                    ran += 1;
                }
            }
        }
    }
    ran
}

/// The first block of one language under a heading of a page in `docs`.
pub fn block(page: &str, heading: &str, language: &str) -> String {
    let text = std::fs::read_to_string(root().join("docs").join(page)).unwrap();
    let (_, section) = text
        .split_once(&format!("# {heading}\n"))
        .unwrap_or_else(|| panic!("{page} has no {heading}"));
    blocks(section, language)[0].into()
}

//! The ways in which results and diagnostics are printed.

pub mod apply;
pub mod check;
pub mod doctor;
pub mod exec;
mod pods;
pub mod progress;
pub mod rollout;
pub mod shell;
mod workloads;

use std::io::{ErrorKind, Write};

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use bootc_config::Diagnostic;
use bootc_config::internal::text::{escape, quote, summary};
use indicatif::HumanCount;
use serde::Serialize;

use crate::judge::Exit;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    Text,
    Json,
}

/// Writes to standard output, dropping colour for a pipe or under `NO_COLOR`. A result that
/// cannot be delivered ends the program.
pub fn print(text: &str) {
    let mut out = anstream::stdout().lock();
    if let Err(error) = out.write_all(text.as_bytes()).and_then(|()| out.flush()) {
        if error.kind() != ErrorKind::BrokenPipe {
            log(&format!("error: cannot write the result: {error}\n"));
        }
        std::process::exit(Exit::CouldNotRun as i32);
    }
}

/// Writes to standard error.
pub fn log(text: &str) {
    // There is nowhere left to report this, and a closed log must not keep a workload down.
    let _ = anstream::stderr().write_all(text.as_bytes());
}

pub fn json(value: &impl Serialize) -> String {
    serde_json::to_string_pretty(value).expect("our types have only string keys") + "\n"
}

/// Rows with their columns aligned.
pub fn table<const N: usize>(rows: &[[String; N]]) -> String {
    let width =
        |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let line = |row: &[String; N]| {
        let cells: String = row
            .iter()
            .enumerate()
            .map(|(column, cell)| format!("{cell:0$}  ", width(column)))
            .collect();
        format!("{}\n", cells.trim_end())
    };
    rows.iter().map(line).collect()
}

/// The path and the message.
pub fn title(diagnostic: &Diagnostic) -> String {
    match diagnostic.path.as_str() {
        "" => diagnostic.message.clone(),
        path => format!("{path}: {}", diagnostic.message),
    }
}

/// Each diagnostic with its source underlined, and its fix.
pub fn underlined(diagnostics: &[Diagnostic]) -> String {
    let render = |diagnostic: &Diagnostic| {
        let level = if diagnostic.is_error() { Level::ERROR } else { Level::WARNING };
        let mut group =
            Group::with_title(level.primary_title(title(diagnostic)).id(diagnostic.code.as_str()));
        if let Some(at) = &diagnostic.location {
            let (file, (line, marked)) = (escape(&at.file, 1024), &at.excerpt);
            // The renderer counts columns in the excerpt, which may be escaped or cut short.
            let same_column =
                !line.is_empty() && line[..marked.start].chars().count() + 1 == at.column;
            if !same_column {
                group =
                    group.element(Origin::path(file.clone()).line(at.line).char_column(at.column));
            }
            if !line.is_empty() {
                let snippet =
                    Snippet::source(line).path(same_column.then_some(file)).line_start(at.line);
                group =
                    group.element(snippet.annotation(AnnotationKind::Primary.span(marked.clone())));
            }
        }
        let template = diagnostic.location.iter().flat_map(|at| &at.template);
        let group = group
            .elements(template.map(|name| Level::NOTE.message(format!("rendered from {name}"))));
        let group = group.elements(diagnostic.help.iter().map(|help| Level::HELP.message(help)));
        Renderer::styled().render(&[group]) + "\n\n"
    };
    diagnostics.iter().map(render).collect()
}

/// Such as "1 file" or "4,998 daemons".
pub fn count(number: usize, noun: &str) -> String {
    format!("{} {noun}{}", HumanCount(number as u64), if number == 1 { "" } else { "s" })
}

/// The first three of `names`, and how many more there are.
pub fn some_of<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    let mut names = names.into_iter();
    let shown: Vec<_> = names.by_ref().take(3).map(|name| escape(name, 253)).collect();
    match names.count() {
        0 => shown.join(", "),
        more => format!("{} and {} more", shown.join(", "), HumanCount(more as u64)),
    }
}

/// Such as "45s", "12m" or "3d", as kubectl gives an age.
fn age(seconds: i64) -> String {
    match seconds.max(0) {
        seconds @ ..120 => format!("{seconds}s"),
        seconds @ ..7200 => format!("{}m", seconds / 60),
        seconds @ ..172_800 => format!("{}h", seconds / 3600),
        seconds => format!("{}d", seconds / 86_400),
    }
}

/// The messages alone, without codes or help.
fn causes(faults: &[Diagnostic]) -> String {
    faults.iter().map(|fault| fault.message.as_str()).collect::<Vec<_>>().join("; ")
}

//! What was loaded, as `exec` and `install` write it to a pod's log.

use std::io;
use std::path::Path;
use std::time::Duration;

use bootc_config::{Code, Diagnostic, Resolved, Source, Value};

use super::{escape, log};
use crate::read::logs::LOG_PREFIX;
use crate::snapshot::Field;

pub fn say(text: &str) {
    log(&format!("{LOG_PREFIX}{text}\n"));
}

pub fn setting(field: &Field, value: Value, source: Source) {
    say(&format!("{}={value} ({source})", field.name));
}

pub fn retrying(error: &bootc_config_loader::Error, pause: Duration) {
    say(&format!("warning: trying again in {pause:.1?}: {error}"));
}

/// One line each.
pub fn lines<'d>(diagnostics: impl IntoIterator<Item = &'d Diagnostic>) -> String {
    let line = |it: &Diagnostic| {
        format!("{LOG_PREFIX}{}: {it}\n", if it.is_error() { "error" } else { "warning" })
    };
    diagnostics.into_iter().map(line).collect()
}

fn failed(verb: &str, path: &Path, error: &io::Error) -> Diagnostic {
    Diagnostic::error(
        Code::Io,
        format!("cannot {verb} \"{}\": {error}", escape(&path.to_string_lossy(), 1024)),
    )
}

pub fn cannot_run(program: &Path, error: &io::Error) -> Diagnostic {
    failed("run", program, error).help("check that it is executable, and on PATH")
}

pub fn cannot_write(path: &Path, error: &io::Error) -> Diagnostic {
    failed("write", path, error).help("mount a writable volume there")
}

pub fn not_pinned(fault: Diagnostic) -> Diagnostic {
    fault.help("the init container pins the values, if it has BOOTC_CONFIG_PIN; use the whole kustomize component")
}

/// Which configuration was read, in words.
pub fn origin(resolved: &Resolved) -> String {
    let Some(config) = &resolved.config else { return "no configuration".into() };
    let uid = config.uid.iter().map(|uid| format!(", uid {}", escape(uid, 64)));
    let generation =
        config.generation.iter().map(|generation| format!(", generation {generation}"));
    format!(
        "configuration \"{}\"{}",
        escape(&config.name, 253),
        uid.chain(generation).collect::<String>()
    )
}

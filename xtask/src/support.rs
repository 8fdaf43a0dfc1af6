//! Files and programs, with errors that name them.

use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use sha2::{Digest, Sha256};

pub const VERSION: &str = env!("CARGO_PKG_VERSION");

pub fn read(path: impl AsRef<Path>) -> Result<Vec<u8>> {
    std::fs::read(&path).with_context(|| format!("cannot read {}", path.as_ref().display()))
}

pub fn read_text(path: impl AsRef<Path>) -> Result<String> {
    Ok(String::from_utf8(read(path)?)?)
}

pub fn read_yaml(path: &str) -> Result<Value> {
    serde_saphyr::from_str(&read_text(path)?).with_context(|| format!("cannot parse {path}"))
}

pub fn write(path: impl AsRef<Path>, contents: impl AsRef<[u8]>) -> Result<()> {
    let path = path.as_ref();
    path.parent().map_or(Ok(()), std::fs::create_dir_all)?;
    std::fs::write(path, contents).with_context(|| format!("cannot write {}", path.display()))
}

pub fn copy(from: impl AsRef<Path>, to: impl AsRef<Path>) -> Result<()> {
    std::fs::copy(&from, to)
        .map(drop)
        .with_context(|| format!("cannot copy {}", from.as_ref().display()))
}

pub fn json(value: &Value) -> String {
    format!("{value:#}\n")
}

/// Runs a program to success, and returns its standard output.
pub fn output(command: &mut Command) -> Result<String> {
    let name = command.get_program().display().to_string();
    let output = command
        .stderr(Stdio::inherit())
        .output()
        .with_context(|| format!("cannot run {name}; `make tools` installs it"))?;
    ensure!(output.status.success(), "{name} failed with {}", output.status);
    Ok(String::from_utf8(output.stdout)?)
}

pub fn sha256(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}

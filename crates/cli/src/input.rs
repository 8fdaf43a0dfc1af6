//! Files, folders and standard input.

use std::path::{Path, PathBuf};

use bootc_config::internal::files::UNNAMED_INPUT;
use bootc_config::internal::text::escape;
use bootc_config::{Code, Diagnostic};
use bootc_config_loader::internal::{read_bounded, read_file};
use walkdir::WalkDir;

pub const STDIN: &str = "-";

/// The name and contents of a file, or of standard input.
pub fn read(path: &Path) -> Result<(String, Vec<u8>), Vec<Diagnostic>> {
    if path == STDIN {
        let contents = read_bounded(std::io::stdin().lock())
            .map_err(|error| unreadable("standard input", &error))?;
        return Ok((UNNAMED_INPUT.into(), contents));
    }
    Ok((path.display().to_string(), read_file(path).map_err(|error| error.diagnostics())?))
}

/// `path` itself, or the manifests at any depth in that folder, in order of name.
pub fn files(path: &Path) -> Vec<Result<PathBuf, Vec<Diagnostic>>> {
    if path == STDIN || !path.is_dir() {
        return vec![Ok(path.into())];
    }
    // Hidden folders hold no manifests, or, in a mounted ConfigMap, a second copy of each.
    let hidden = |entry: &walkdir::DirEntry| {
        entry.file_type().is_dir() && entry.file_name().as_encoded_bytes().starts_with(b".")
    };
    let entries = WalkDir::new(path)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(|entry| entry.depth() == 0 || !hidden(entry));
    let is_manifest = |path: &Path| {
        path.extension().is_some_and(|extension| {
            ["yaml", "yml", "json"].iter().any(|known| extension == *known)
        }) && !path.is_dir()
    };
    let wanted = entries.filter_map(|entry| match entry {
        Ok(entry) => is_manifest(entry.path()).then(|| Ok(entry.into_path())),
        Err(error) => Some(Err(unreadable("a folder", &error))),
    });
    wanted.collect()
}

fn unreadable(what: &str, error: &dyn std::error::Error) -> Vec<Diagnostic> {
    let message = format!("cannot read {what}: {}", escape(&error.to_string(), 1024));
    vec![Diagnostic::error(Code::Io, message).help("check the path and its permissions")]
}

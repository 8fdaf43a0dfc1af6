//! Files and standard input.

use std::path::{Path, PathBuf};
use std::time::Duration;

use bootc_config::internal::files::UNNAMED_INPUT;
use bootc_config::internal::text::escape;
use bootc_config::{Code, Diagnostic};
use bootc_config_loader::internal::{read_bounded, read_file};

pub use bootc_config::internal::check::STDIN;

/// The name and contents of a file, or of standard input.
pub fn read(path: &Path) -> Result<(String, Vec<u8>), Vec<Diagnostic>> {
    if path == STDIN {
        let contents = read_bounded(std::io::stdin().lock())
            .map_err(|error| unreadable("standard input", &error))?;
        return Ok((UNNAMED_INPUT.into(), contents));
    }
    Ok((path.display().to_string(), read_file(path).map_err(|error| error.diagnostics())?))
}

/// The same, but a pipe whose writer stalls is given up on.
pub async fn read_within(
    path: PathBuf,
    timeout: Duration,
) -> Result<(String, Vec<u8>), Vec<Diagnostic>> {
    let Ok(ended) =
        tokio::time::timeout(timeout, tokio::task::spawn_blocking(move || read(&path))).await
    else {
        let fault =
            Diagnostic::error(Code::TimedOut, format!("the file had not ended after {timeout:?}"));
        return Err(vec![fault.help("check the command that writes it, or allow more time")]);
    };
    ended.map_err(|error| unreadable("the file", &error))?
}

pub fn unreadable(what: &str, error: &dyn std::error::Error) -> Vec<Diagnostic> {
    let message = format!("cannot read {what}: {}", escape(&error.to_string(), 1024));
    vec![Diagnostic::error(Code::Io, message).help("check the path and its permissions")]
}

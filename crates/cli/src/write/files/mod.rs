//! Replaces a file with its fixed form.

use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, fchown};
use std::path::Path;

use bootc_config::internal::{check::Rewrite, text::escape};
use bootc_config::{Code, Diagnostic};

pub fn save(rewrite: &Rewrite) -> Result<(), Diagnostic> {
    replace(&rewrite.path, &rewrite.old, &rewrite.new).map_err(|error| {
        let message = format!("cannot fix \"{}\": {error}", escape(&rewrite.name, 1024));
        Diagnostic::error(Code::Io, message)
            .help("it is as it was; check its permissions and those of its folder")
    })
}

/// By a rename, so that the file is at every moment either the old or the new.
fn replace(path: &Path, old: &[u8], new: &[u8]) -> io::Result<()> {
    let metadata = path.metadata()?;
    if !metadata.is_file() || metadata.permissions().readonly() {
        return Err(io::Error::other("it is read-only, or no regular file"));
    }
    let mut next = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path))?;
    next.write_all(new)?;
    fchown(next.as_file(), Some(metadata.uid()), Some(metadata.gid()))?;
    next.as_file().set_permissions(metadata.permissions())?;
    next.as_file().sync_all()?;
    if std::fs::read(path)? != old {
        return Err(io::Error::other("it changed while it was being checked"));
    }
    next.persist(path)?;
    Ok(())
}

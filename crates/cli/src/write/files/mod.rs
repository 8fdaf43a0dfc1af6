//! Replaces a file with its fixed form.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, fchown};

use bootc_config::internal::{check::Rewrite, text::escape};
use bootc_config::{Code, Diagnostic};
use rustix::fs::{XattrFlags, fgetxattr, flistxattr, fremovexattr, fsetxattr};

pub fn save(rewrite: &Rewrite) -> Result<(), Diagnostic> {
    replace(rewrite).map_err(|error| {
        let message = format!(
            "cannot fix \"{}\": {}",
            escape(&rewrite.name, 1024),
            escape(&error.to_string(), 1024)
        );
        Diagnostic::error(Code::Io, message)
            .help("it is as it was; make the change by hand, or remove that cause")
    })
}

/// By a rename, so that the file is at every moment either the old or the new.
fn replace(Rewrite { path, old, new, .. }: &Rewrite) -> io::Result<()> {
    let metadata = path.metadata()?;
    if !metadata.is_file() || metadata.permissions().readonly() {
        return Err(io::Error::other("it is read-only, or no regular file"));
    }
    if metadata.nlink() > 1 {
        return Err(io::Error::other(
            "it has another hard link, which replacing it would split off",
        ));
    }
    let mut next = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path))?;
    next.write_all(new)?;
    fchown(next.as_file(), Some(metadata.uid()), Some(metadata.gid()))?;
    copy_attributes(&File::open(path)?, next.as_file()).map_err(|error| {
        io::Error::other(format!("its ACL or extended attributes cannot be kept: {error}"))
    })?;
    next.as_file().set_permissions(metadata.permissions())?;
    next.as_file().sync_all()?;
    if std::fs::read(path)? != *old {
        return Err(io::Error::other("it changed while it was being checked"));
    }
    next.persist(path)?;
    Ok(())
}

/// On Linux these include the ACL, of which a new file inherits its folder's default.
fn copy_attributes(from: &File, to: &File) -> rustix::io::Result<()> {
    let (wanted, inherited) = (attributes(from)?, attributes(to)?);
    for name in inherited.keys().filter(|name| !wanted.contains_key(*name)) {
        fremovexattr(to, &name[..])?;
    }
    let mut changed = wanted.iter().filter(|(name, value)| inherited.get(*name) != Some(value));
    changed.try_for_each(|(name, value)| fsetxattr(to, &name[..], value, XattrFlags::empty()))
}

fn attributes(file: &File) -> rustix::io::Result<BTreeMap<Vec<u8>, Vec<u8>>> {
    // Linux's limit on the list of names, and on one value.
    let mut buffer = vec![0; 1 << 16];
    let names = match flistxattr(file, &mut buffer[..]) {
        Err(rustix::io::Errno::NOTSUP) => Vec::new(),
        length => buffer[..length?].to_vec(),
    };
    let read = |name: &[u8]| {
        fgetxattr(file, name, &mut buffer[..]).map(|length| (name.into(), buffer[..length].into()))
    };
    names.split(|byte| *byte == 0).filter(|name| !name.is_empty()).map(read).collect()
}

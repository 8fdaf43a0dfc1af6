//! The files that an init container leaves in the pod's volume.

use std::fs::{File, Permissions};
use std::io::{self, Read};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

/// Replaces `name` by a rename, since an init container runs again after a reboot, and the old file
/// may be in use. The draft has one name, so runs that are killed leave at most one between them.
pub fn replace(folder: &Path, name: &str, mode: u32, mut contents: impl Read) -> io::Result<()> {
    let (lock, draft) = (File::open(folder)?, folder.join(".bootc-config.new"));
    lock.lock()?;
    match std::fs::remove_file(&draft) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
        _ => {}
    }
    // It removes the draft after any failure.
    let file = File::create_new(&draft)?;
    let mut draft =
        tempfile::NamedTempFile::from_parts(file, tempfile::TempPath::try_from_path(draft)?);
    io::copy(&mut contents, draft.as_file_mut())?;
    draft.as_file().set_permissions(Permissions::from_mode(mode))?;
    draft.as_file().sync_all()?;
    draft.persist(folder.join(name))?;
    Ok(())
}

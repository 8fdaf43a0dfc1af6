//! Folders of manifests, and what kustomize makes of them.

mod render;
pub mod roots;
mod walk;

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use bootc_config::Diagnostic;
use bootc_config::internal::check::{EntryKind, Files, Rendering};
use bootc_config::internal::{files::MAX_INPUT_BYTES, text::quote};
use rustix::fs::{Mode, OFlags, open};

use crate::read::input::{self, unreadable};
use crate::snapshot::Faults;
pub use walk::Disk;

impl Files for Disk {
    fn is_file(&self, path: &Path) -> bool {
        path.is_file()
    }

    fn is_folder(&self, path: &Path) -> bool {
        path.is_dir()
    }

    fn is_excluded(&self, path: &Path) -> bool {
        self.excludes(path)
    }

    fn real(&self, path: &Path) -> Option<PathBuf> {
        path.canonicalize().ok()
    }

    fn walk(
        &self,
        folder: &Path,
        is_wanted: fn(&Path) -> bool,
        faults: &mut Faults,
    ) -> Vec<(PathBuf, EntryKind)> {
        self.search(folder, is_wanted, faults)
    }

    fn read(&self, path: &Path) -> Result<(String, Vec<u8>), Faults> {
        input::read(path)
    }

    fn sift(
        &self,
        path: &Path,
        is_wanted: fn(&[u8]) -> bool,
        buffer: &mut Vec<u8>,
    ) -> Result<bool, Faults> {
        sift(path, is_wanted, buffer)
            .map_err(|error| unreadable(&quote(&path.to_string_lossy()), &error))
    }

    fn render(&self, folder: &Path, how: Rendering) -> Result<Vec<u8>, Diagnostic> {
        render::render(folder, how)
    }
}

fn sift(path: &Path, is_wanted: fn(&[u8]) -> bool, buffer: &mut Vec<u8>) -> std::io::Result<bool> {
    /// Enough for a word of ours that straddles two parts, in any encoding.
    const OVERLAP: usize = 128;
    // musl's own `open` makes a second system call for each file.
    let file = File::from(open(path, OFlags::RDONLY | OFlags::CLOEXEC, Mode::empty())?);
    buffer.clear();
    let mut has_more =
        (&file).take(MAX_INPUT_BYTES as u64 + 1).read_to_end(buffer)? > MAX_INPUT_BYTES;
    let (mut wanted, mut part) = (is_wanted(buffer), Vec::new());
    while has_more && !wanted {
        let before = if part.is_empty() { &*buffer } else { &part };
        part = before[before.len() - OVERLAP..].to_vec();
        has_more = (&file).take(1 << 20).read_to_end(&mut part)? > 0;
        wanted = is_wanted(&part);
    }
    Ok(wanted)
}

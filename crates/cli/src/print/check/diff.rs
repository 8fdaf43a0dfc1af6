//! What `--fix` would change, as a patch for `git apply`.

use std::fmt::Write;
use std::path::Path;

use bootc_config::internal::check::Rewrite;
use similar::udiff::UnifiedHunkHeader;
use similar::{Algorithm, ChangeTag, capture_diff_slices, group_diff_ops};

use crate::read::files::roots::patch_root;

const CONTEXT_LINES: usize = 3;

/// Byte for byte, since git knows no encoding and no byte-order mark.
pub fn unified(rewrites: &[Rewrite]) -> Vec<u8> {
    let (root, mut patch) = (patch_root(rewrites.iter().map(|it| &*it.path)), Vec::new());
    for Rewrite { path, old, new, .. } in rewrites {
        let path = path.strip_prefix(&root).unwrap_or(path);
        patch.extend(format!("--- {}\n+++ {}\n", name("a", path), name("b", path)).bytes());
        let [old, new] =
            [old, new].map(|text| text.split_inclusive(|byte| *byte == b'\n').collect::<Vec<_>>());
        for hunk in group_diff_ops(capture_diff_slices(Algorithm::Myers, &old, &new), CONTEXT_LINES)
        {
            patch.extend(format!("{}\n", UnifiedHunkHeader::new(&hunk)).bytes());
            for change in hunk.iter().flat_map(|operation| operation.iter_changes(&old, &new)) {
                let (tag, line): (ChangeTag, &[u8]) = (change.tag(), change.value());
                let end =
                    if line.ends_with(b"\n") { "" } else { "\n\\ No newline at end of file\n" };
                patch.extend([tag.to_string().as_bytes(), line, end.as_bytes()].concat());
            }
        }
    }
    patch
}

/// In git's quotes, if it needs them.
fn name(side: &str, path: &Path) -> String {
    let mut name = format!("{side}/");
    for byte in path.as_os_str().as_encoded_bytes() {
        match byte.is_ascii_graphic() && !b"\"\\".contains(byte) {
            true => name.push(char::from(*byte)),
            false => _ = write!(name, "\\{byte:03o}"),
        }
    }
    if name.contains('\\') { format!("\"{name}\"") } else { name }
}

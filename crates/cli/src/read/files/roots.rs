//! The folders from which other tools want our paths.

use std::path::{Path, PathBuf};

fn repository_of(path: &Path) -> Option<PathBuf> {
    path.ancestors().find(|folder| folder.join(".git").exists()).map(Path::to_owned)
}

/// `path` from the root of the checkout, as GitHub wants it. One outside it stays as it is.
pub fn from_checkout(path: &Path) -> PathBuf {
    let within = || {
        let root = match std::env::var_os("GITHUB_WORKSPACE").filter(|root| !root.is_empty()) {
            Some(workspace) => Path::new(&workspace).canonicalize().ok()?,
            None => repository_of(&Path::new(".").canonicalize().ok()?)?,
        };
        // The link is the file that the repository holds under this name.
        let folder = Path::new(".").join(path.parent()?).canonicalize().ok()?;
        Some(folder.strip_prefix(root).ok()?.join(path.file_name()?))
    };
    within().unwrap_or_else(|| path.strip_prefix(".").unwrap_or(path).into())
}

/// Where `git apply` can reach all of these real paths: the working folder if it can, or else the
/// root of their repository, or else the folder that holds them all.
pub fn patch_root<'p>(paths: impl Iterator<Item = &'p Path> + Clone) -> PathBuf {
    let holds_all = |root: &Path| paths.clone().all(|path| path.starts_with(root));
    let first = paths.clone().next().unwrap_or(Path::new("/"));
    let common = first.ancestors().skip(1).find(|folder| holds_all(folder)).unwrap_or(first);
    let working = Path::new(".").canonicalize().ok().filter(|folder| holds_all(folder));
    working.or_else(|| repository_of(common)).unwrap_or_else(|| common.into())
}

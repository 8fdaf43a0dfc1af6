//! The command line, as built here and on other machines.

use std::collections::BTreeMap;
use std::env::consts::{ARCH, OS};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

pub const OWN: &str = "target/release/bootc-config";

/// Each binary by its platform, such as `linux-x86_64`.
pub struct Binaries(pub BTreeMap<String, PathBuf>);

impl Binaries {
    /// This machine's, and those in `folder`.
    pub fn with(folder: Option<&Path>) -> Result<Self> {
        let mut all = BTreeMap::new();
        for folder in folder.iter() {
            for entry in
                folder.read_dir().with_context(|| format!("cannot read {}", folder.display()))?
            {
                let path = entry?.path();
                let platform =
                    path.file_name().and_then(|name| name.to_str()?.strip_prefix("bootc-config-"));
                let platform = platform.with_context(|| {
                    format!("{} is not called bootc-config-OS-ARCH", path.display())
                })?;
                all.insert(platform.to_owned(), path);
            }
            ensure!(!all.is_empty(), "{} holds no binary", folder.display());
        }
        // This is the one that the tests have run.
        all.insert(format!("{OS}-{ARCH}"), OWN.into());
        Ok(Self(all))
    }
}

//! cargo-cyclonedx's list of the crates that each shipped program is built from.

use std::path::Path;
use std::process::Command;

use anyhow::Result;

use crate::support::{output, read_text, write};

const WASM: &[&str] = &["--target", "wasm32-unknown-unknown"];
const SHIPPED: [(&str, &[&str], &str); 3] = [
    ("cli", &[], "sbom.cdx.json"),
    ("policy", WASM, "sbom-policy.cdx.json"),
    ("js", WASM, "sbom-js.cdx.json"),
];

pub fn generate(dist: &Path) -> Result<()> {
    for (folder, target, name) in SHIPPED {
        // It writes beside each manifest, and cargo merges the features of all members of a
        // workspace. So it gets a copy in which this program is the only one.
        let scratch = tempfile::tempdir()?;
        let root = scratch.path().canonicalize()?;
        let paths = [
            "Cargo.lock",
            "src",
            "crates/loader",
            &format!("crates/{folder}/Cargo.toml"),
            &format!("crates/{folder}/src"),
        ];
        output(Command::new("tar").arg("-cf").arg(root.join("files.tar")).args(paths))?;
        output(Command::new("tar").args(["-xf", "files.tar"]).current_dir(&root))?;
        for manifest in
            ["Cargo.toml", "crates/loader/Cargo.toml", &format!("crates/{folder}/Cargo.toml")]
        {
            write(root.join(manifest), shipped_part(&read_text(manifest)?, folder)?)?;
        }
        let options = [
            "cyclonedx",
            "--quiet",
            "--format=json",
            "--spec-version=1.5",
            "--override-filename=sbom",
        ];
        output(Command::new("cargo").args(options).args(target).current_dir(&root))?;
        let sbom = read_text(root.join(format!("crates/{folder}/sbom.json")))?;
        write(dist.join(name), sbom.replace(&*root.to_string_lossy(), "/bootc-config"))?;
    }
    Ok(())
}

/// A manifest with no tests' dependencies, no other program, and no default features of the core.
fn shipped_part(manifest: &str, folder: &str) -> Result<String> {
    let mut manifest: toml::Table = manifest.parse()?;
    manifest.remove("dev-dependencies");
    if let Some(workspace) = manifest.get_mut("workspace").and_then(toml::Value::as_table_mut) {
        workspace.remove("default-members");
        workspace.insert("members".into(), vec![format!("crates/{folder}")].into());
        manifest
            .get_mut("features")
            .and_then(toml::Value::as_table_mut)
            .and_then(|features| features.remove("default"));
    }
    Ok(manifest.to_string())
}

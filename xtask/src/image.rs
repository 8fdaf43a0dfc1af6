//! The OCI image, as a layout folder. Nothing in it depends on the time or on the machine.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use flate2::{Compression, write::GzEncoder};
use object::elf::{FileHeader64, PT_INTERP};
use object::read::elf::{FileHeader, ProgramHeader};
use serde_json::{Value, json};
use tar::{EntryType, Header};

use crate::binaries::Binaries;
use crate::support::{VERSION, read, sha256, write};

const PROGRAM: &str = "usr/local/bin/bootc-config";
const OCI: &str = "application/vnd.oci.image";

/// Writes an index of one image for each Linux binary, and returns its digest.
pub fn build(binaries: &Binaries, layout: &Path) -> Result<String> {
    let blob = |kind: &str, bytes: &[u8]| -> Result<Value> {
        let digest = sha256(bytes);
        write(layout.join("blobs/sha256").join(&digest), bytes)?;
        Ok(
            json!({"mediaType": format!("{OCI}.{kind}"), "digest": format!("sha256:{digest}"), "size": bytes.len()}),
        )
    };
    let document = |kind: &str, mut body: Value| {
        (body["schemaVersion"], body["mediaType"]) = (json!(2), json!(format!("{OCI}.{kind}")));
        blob(kind, body.to_string().as_bytes())
    };
    let mut manifests = Vec::new();
    for path in binaries
        .0
        .iter()
        .filter(|(platform, _)| platform.starts_with("linux-"))
        .map(|(_, path)| path)
    {
        let binary = read(path).context("`make cli` makes it")?;
        let architecture = architecture(&binary)
            .with_context(|| format!("{} cannot go into the image", path.display()))?;
        let files = archive(&binary)?;
        let config = json!({
            "os": "linux",
            "architecture": architecture,
            "config": {
                "User": "65532:65532",
                "Env": ["PATH=/usr/local/bin"],
                "Entrypoint": [format!("/{PROGRAM}")],
                "Labels": {"org.opencontainers.image.version": VERSION, "org.opencontainers.image.licenses": "Apache-2.0"},
            },
            "rootfs": {"type": "layers", "diff_ids": [format!("sha256:{}", sha256(&files))]},
        });
        let mut layer = GzEncoder::new(Vec::new(), Compression::default());
        std::io::Write::write_all(&mut layer, &files)?;
        let parts = json!({"config": blob("config.v1+json", config.to_string().as_bytes())?, "layers": [blob("layer.v1.tar+gzip", &layer.finish()?)?]});
        let mut manifest = document("manifest.v1+json", parts)?;
        manifest["platform"] = json!({"os": "linux", "architecture": architecture});
        manifests.push(manifest);
    }
    ensure!(!manifests.is_empty(), "the image needs a Linux binary: pass BINARIES=folder");
    let mut index = document("index.v1+json", json!({"manifests": manifests}))?;
    index["annotations"] = json!({"org.opencontainers.image.ref.name": format!("v{VERSION}")});
    write(
        layout.join("index.json"),
        json!({"schemaVersion": 2, "manifests": [index]}).to_string(),
    )?;
    write(layout.join("oci-layout"), r#"{"imageLayoutVersion":"1.0.0"}"#)?;
    Ok(index["digest"].as_str().unwrap_or_default().into())
}

/// As OCI names it. A binary that needs a dynamic loader would not start in the image.
fn architecture(binary: &[u8]) -> Result<&'static str> {
    let header = FileHeader64::<object::Endianness>::parse(binary)?;
    let endian = header.endian()?;
    let is_static = header
        .program_headers(endian, binary)?
        .iter()
        .all(|segment| segment.p_type(endian) != PT_INTERP);
    ensure!(is_static, "it is not static; `make cli` builds one that is");
    match header.e_machine(endian) {
        object::elf::EM_X86_64 => Ok("amd64"),
        object::elf::EM_AARCH64 => Ok("arm64"),
        _ => bail!("it is for neither x86_64 nor aarch64"),
    }
}

fn archive(binary: &[u8]) -> Result<Vec<u8>> {
    let header = |kind, size: usize| {
        let mut header = Header::new_ustar();
        header.set_entry_type(kind);
        header.set_size(size as u64);
        header.set_mode(0o755);
        header.set_uid(0);
        header.set_gid(0);
        header.set_mtime(0);
        header
    };
    let mut archive = tar::Builder::new(Vec::new());
    for folder in ["usr/", "usr/local/", "usr/local/bin/"] {
        archive.append_data(&mut header(EntryType::Directory, 0), folder, std::io::empty())?;
    }
    archive.append_data(&mut header(EntryType::Regular, binary.len()), PROGRAM, binary)?;
    // For the init container of 0.1.0. Under this name, the program copies itself.
    archive.append_link(&mut header(EntryType::Symlink, 0), "usr/local/bin/cp", "bootc-config")?;
    Ok(archive.into_inner()?)
}

//! Adds Kubewarden's metadata to a module, without kwctl.

use std::path::Path;

use anyhow::{Result, ensure};
use wasm_encoder::{CustomSection, Section};

use crate::support::{read, read_yaml, write};

pub const METADATA: &str = "policy-metadata.yml";

pub fn run(input: &Path, output: &Path, rego: bool) -> Result<()> {
    let mut module = read(input)?;
    ensure!(module.starts_with(b"\0asm"), "{} is not a WebAssembly module", input.display());
    let mut metadata = read_yaml(METADATA)?;
    ensure!(metadata.is_object(), "{METADATA} does not hold a map");
    metadata["protocolVersion"] = "v1".into();
    if rego {
        metadata["executionMode"] = "opa".into();
    }
    let data = metadata.to_string().into_bytes().into();
    CustomSection { name: "io.kubewarden.metadata".into(), data }.append_to(&mut module);
    write(output, module)
}

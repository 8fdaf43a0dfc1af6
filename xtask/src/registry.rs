//! Where the policy and the image are published.

use std::process::Command;
use std::str::FromStr;

use anyhow::{Context, Result};

use crate::binaries::Binaries;
use crate::image;
use crate::support::{VERSION, copy, output, read, sha256, write};

/// The project has no public home, so committed files use this address.
pub const EXAMPLE: &str = "registry.example.com/policies";
pub const MODULE: &str = "annotated-policy.wasm";

/// A host with an optional path.
#[derive(Clone)]
pub struct Registry(String);

impl FromStr for Registry {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.strip_prefix("registry://").unwrap_or(text).trim_end_matches('/');
        let (host, path) = text.split_once('/').unwrap_or((text, "any"));
        let made_of = |text: &str, marks: &str| {
            !text.is_empty()
                && text
                    .chars()
                    .all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || marks.contains(c))
        };
        match made_of(host, ".-:") && path.split('/').all(|part| made_of(part, "._-")) {
            true => Ok(Self(text.into())),
            false => Err("write HOST[:PORT][/PATH] in lower case, with no scheme and no tag"),
        }
    }
}

impl Registry {
    pub fn is_example(&self) -> bool {
        self.0 == EXAMPLE
    }

    pub fn tagged(&self) -> String {
        format!("{}/bootc-config:v{VERSION}", self.0)
    }

    /// Pushes the module, and returns its address by digest.
    pub fn push(&self) -> Result<String> {
        self.oras(&[&format!("--plain-http={}", self.is_loopback()), &self.tagged()])
    }

    fn is_loopback(&self) -> bool {
        matches!(self.0.split([':', '/']).next(), Some("localhost" | "127.0.0.1"))
    }

    /// The image's repository, beside the policy's.
    pub fn image(&self) -> String {
        format!("{}/bootc-config-cli", self.0)
    }

    /// Pushes the image, and returns its address by digest.
    pub fn push_image(&self, binaries: &Binaries) -> Result<String> {
        let layout = tempfile::tempdir()?;
        let digest = image::build(binaries, layout.path())?;
        output(
            Command::new("oras")
                .args([
                    "cp",
                    "--from-oci-layout",
                    &format!("--to-plain-http={}", self.is_loopback()),
                ])
                .args([
                    format!("{}:v{VERSION}", layout.path().display()),
                    format!("{}:v{VERSION}", self.image()),
                ]),
        )?;
        Ok(format!("{}@{digest}", self.image()))
    }

    /// The address that `push` would return, found without a network.
    pub fn by_digest(&self) -> Result<String> {
        self.oras(&["--oci-layout", "layout:any"])
    }

    fn oras(&self, destination: &[&str]) -> Result<String> {
        let scratch = tempfile::tempdir()?;
        copy(MODULE, scratch.path().join(MODULE)).context("`make build` makes it")?;
        write(scratch.path().join("config.json"), "{}")?;
        output(
            Command::new("oras")
                .current_dir(&scratch)
                .arg("push")
                .args(destination)
                .args(["--config", "config.json:application/vnd.wasm.config.v1+json"])
                // oras would stamp the time, and the digest must depend on the module alone.
                .args(["--annotation", "org.opencontainers.image.created=1970-01-01T00:00:00Z"])
                .args(["--export-manifest", "manifest.json"])
                .arg(format!("{MODULE}:application/vnd.wasm.content.layer.v1+wasm")),
        )?;
        let digest = sha256(&read(scratch.path().join("manifest.json"))?);
        Ok(format!("registry://{}/bootc-config@sha256:{digest}", self.0))
    }
}

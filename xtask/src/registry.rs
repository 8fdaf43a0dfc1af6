//! Where the policy and the image are published.

use std::process::Command;
use std::str::FromStr;

use anyhow::{Context, Result, ensure};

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

    /// Pushes the module and the image, and returns their addresses by digest. If either tag
    /// already names other bytes, it pushes neither.
    pub fn push(&self, binaries: &Binaries) -> Result<[String; 2]> {
        let layout = tempfile::tempdir()?;
        let digest = image::build(binaries, layout.path())?;
        let image = format!("{}:v{VERSION}", self.image());
        self.ensure_unmoved(&self.tagged(), digest_of(&self.by_digest()?))?;
        self.ensure_unmoved(&image, &digest)?;

        let plain_http = format!("--to-plain-http={}", self.is_loopback());
        let source = format!("{}:v{VERSION}", layout.path().display());
        output(Command::new("oras").args([
            "cp",
            "--from-oci-layout",
            &plain_http,
            &source,
            &image,
        ]))?;
        let module = self.oras(&[&self.plain_http(), &self.tagged()])?;
        Ok([module, format!("{}@{digest}", self.image())])
    }

    fn ensure_unmoved(&self, tag: &str, digest: &str) -> Result<()> {
        let reply = Command::new("oras")
            .args(["resolve", &self.plain_http(), tag])
            .output()
            .context("cannot run oras; `make tools` installs it")?;
        let [found, cause] = [&reply.stdout, &reply.stderr].map(|it| String::from_utf8_lossy(it));
        let (found, cause) = (found.trim(), cause.trim());
        if !reply.status.success() {
            // oras tells a missing tag from other failures by this text alone.
            ensure!(cause.ends_with(": not found"), "cannot tell what {tag} names: {cause}");
            return Ok(());
        }
        ensure!(
            found == digest,
            "{tag} already names {found}, and this build is {digest}. \
             A tag is never moved, so nothing was pushed: raise the version."
        );
        Ok(())
    }

    fn plain_http(&self) -> String {
        format!("--plain-http={}", self.is_loopback())
    }

    fn is_loopback(&self) -> bool {
        matches!(self.0.split([':', '/']).next(), Some("localhost" | "127.0.0.1"))
    }

    /// The image's repository, beside the policy's.
    pub fn image(&self) -> String {
        format!("{}/bootc-config-cli", self.0)
    }

    /// The module's address as `push` would return it, found without a network.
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

/// What follows `@` in an address.
pub fn digest_of(address: &str) -> &str {
    address.rsplit('@').next().unwrap_or(address)
}

/// Stores a signature under a tag beside `address`, where Kubewarden looks for it, and in no
/// public log.
pub fn sign(address: &str, key: &str) -> Result<()> {
    let options =
        ["--new-bundle-format=false", "--use-signing-config=false", "--tlog-upload=false"];
    let address = address.trim_start_matches("registry://");
    output(Command::new("cosign").args(["sign", "--yes", "--key", key]).args(options).arg(address))
        .map(drop)
        .with_context(|| format!("{address} was pushed, but is not signed"))
}

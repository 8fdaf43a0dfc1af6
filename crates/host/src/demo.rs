//! Prints the built policy's verdict on AdmissionReview files.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use bootc_config_host::{Policy, cluster_with};
use clap::Parser;
use serde::Deserialize;
use serde_json::value::RawValue;

/// Print the built policy's verdict on AdmissionReview files
#[derive(Parser)]
struct Args {
    /// The module
    #[arg(long, default_value = "annotated-policy.wasm")]
    policy: PathBuf,
    /// A JSON file of policy settings
    #[arg(long)]
    settings: Option<PathBuf>,
    /// The name of a configuration that the cluster already holds
    #[arg(long)]
    existing: Vec<String>,
    /// JSON files that each hold an AdmissionReview, or only its request
    #[arg(required = true)]
    reviews: Vec<PathBuf>,
}

#[derive(Deserialize)]
struct Review<'a> {
    #[serde(borrow)]
    request: &'a RawValue,
}

fn read(path: &Path) -> Result<Vec<u8>> {
    let bytes = std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    Ok(bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(&bytes).to_vec())
}

fn run(args: &Args) -> Result<()> {
    let settings = args
        .settings
        .as_deref()
        .map(read)
        .transpose()?
        .filter(|text| !text.trim_ascii().is_empty());
    let settings = settings.unwrap_or_else(|| b"{}".into());
    serde_json::from_slice::<&RawValue>(&settings).context("the settings are not JSON")?;
    let policy = Policy::load(&args.policy)?;
    let mut out = std::io::stdout();
    let stored =
        if args.existing.is_empty() { "no configuration".into() } else { args.existing.join(", ") };
    writeln!(out, "The cluster holds: {stored}")?;
    for path in &args.reviews {
        let review = read(path)?;
        let request = serde_json::from_slice(&review)
            .map_or(&review[..], |review: Review| review.request.get().as_bytes());
        let response = policy.validate(request, &settings, cluster_with(&args.existing))?;
        writeln!(
            out,
            "\n{}: {}",
            path.display(),
            if response.accepted { "allowed" } else { "denied" }
        )?;
        if let Some(message) = response.message {
            writeln!(out, "  {}", message.replace("); [", ")\n  ["))?;
        }
        for warning in response.warnings.unwrap_or_default() {
            writeln!(out, "  warning: {warning}")?;
        }
    }
    Ok(())
}

fn main() {
    if let Err(error) = run(&Args::parse()) {
        eprintln!("error: {error:#}");
        std::process::exit(2);
    }
}

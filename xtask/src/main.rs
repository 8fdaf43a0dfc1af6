//! The steps of the Makefile that need more than a line of shell.

mod annotate;
mod binaries;
mod generate;
mod image;
mod javascript;
mod registry;
mod release;
mod sbom;
mod support;

use std::path::PathBuf;

use anyhow::Result;
use clap::{Parser, Subcommand};

use binaries::Binaries;
use registry::Registry;

#[derive(Parser)]
struct Args {
    /// The checkout to work in
    #[arg(long, global = true, default_value = concat!(env!("CARGO_MANIFEST_DIR"), "/.."))]
    root: PathBuf,
    /// The host and path that the policy is published under
    #[arg(long, global = true, default_value = registry::EXAMPLE)]
    registry: Registry,
    /// A folder of binaries from other machines, named bootc-config-OS-ARCH
    #[arg(long, global = true)]
    binaries: Option<PathBuf>,
    #[command(subcommand)]
    task: Task,
}

#[derive(Subcommand)]
enum Task {
    /// Rewrite every generated file
    Generate {
        /// Write nothing, and fail if a file is out of date
        #[arg(long)]
        check: bool,
    },
    /// Add policy-metadata.yml to a module, as `kwctl annotate` does
    Annotate {
        input: PathBuf,
        output: PathBuf,
        /// The module is the benchmark's Rego peer
        #[arg(long)]
        rego: bool,
    },
    /// Turn wasm-pack's output into the package and the page
    PackageJs,
    /// Write the image as an OCI layout, and print its digest
    Image {
        #[arg(long, default_value = "target/image")]
        output: PathBuf,
    },
    /// Push annotated-policy.wasm and the image. The module's address goes to standard output
    Push {
        /// Sign both with this cosign key: a file, env://NAME or a KMS address
        #[arg(long)]
        key: Option<String>,
    },
    /// Gather what was built into a release
    Release {
        /// The git tag, which must agree with the version
        #[arg(long)]
        tag: Option<String>,
        #[arg(long, default_value = "dist")]
        output: PathBuf,
    },
}

fn run(args: Args) -> Result<()> {
    std::env::set_current_dir(&args.root)?;
    let binaries = Binaries::with(args.binaries.as_deref())?;
    match args.task {
        Task::Generate { check } => generate::run(&args.registry, check),
        Task::Annotate { input, output, rego } => annotate::run(&input, &output, rego),
        Task::PackageJs => javascript::package(),
        Task::Image { output } => {
            image::build(&binaries, &output).map(|digest| println!("{digest}"))
        }
        Task::Push { key } => {
            let [module, image] = args.registry.push(&binaries)?;
            if let Some(key) = key {
                registry::sign(&module, &key)?;
                registry::sign(&image, &key)?;
            }
            eprintln!("Pushed the image {image}");
            println!("{module}");
            Ok(())
        }
        Task::Release { tag, output } => {
            release::run(&args.registry, &binaries, tag.as_deref(), &output)
        }
    }
}

fn main() {
    if let Err(error) = run(Args::parse()) {
        eprintln!("error: {error:#}");
        std::process::exit(1);
    }
}
